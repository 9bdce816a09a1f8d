// Starts the page. Gradio calls `start` once its HTML is in place.

import { config } from "./model/config.js";
import { update } from "./model/store.js";
import { startCounter } from "./network/counter.js";
import { startLearner } from "./network/learner.js";
import { startOutliner } from "./network/outliner.js";
import { startAnswer } from "./screens/answer.js";
import { startClasses } from "./screens/classes.js";
import { startCompare } from "./screens/compare.js";
import { $, all, attempt, make, showAlert, showDialog } from "./screens/dom.js";
import { startEditor } from "./screens/editor.js";
import { startExports } from "./screens/exports.js";
import { startFiles } from "./screens/files.js";
import { startLearning } from "./screens/learning.js";
import { startMeasure } from "./screens/measure.js";
import { resume, startNavigation } from "./screens/navigation.js";
import { startReading } from "./screens/reading.js";
import { startRecent } from "./screens/recent.js";
import { startRegions } from "./screens/regions.js";
import { startSettings } from "./screens/settings.js";
import { followLink, hasLink, startShare } from "./screens/share.js";
import { startSheet } from "./screens/sheet.js";
import { startStrip } from "./screens/strip.js";
import { startTable } from "./screens/table.js";
import { announce, startSaving } from "./storage/saving.js";
import { carryOver } from "./storage/version-1.js";

const PARTS = [
  startCounter,
  startLearner,
  startOutliner,
  startSaving,
  startNavigation,
  startAnswer,
  startSettings,
  startClasses,
  startReading,
  startStrip,
  startLearning,
  startSheet,
  startMeasure,
  startRegions,
  startEditor,
  startFiles,
  startExports,
  startTable,
  startRecent,
  startCompare,
  startShare,
];
const STYLES = ["base", "workspace", "dialogs"];

/** @param {string} name */
const beside = (name) => new URL(name, import.meta.url).href;

/** @param {string} name */
const addStyle = (name) =>
  new Promise((onload) =>
    document.head.append(make("link", { rel: "stylesheet", href: beside(`styles/${name}.css`), onload })),
  );

function startFrame() {
  $("#logo").src = beside("icon.svg");
  $("#alert-close").onclick = () => showAlert(null);
  $("#privacy").textContent =
    `Your work is kept in this browser. The server deletes an upload within ${config.uploadMinutes} minutes, unless you create a link to it. ` +
    `A photo may have ${config.limits.pixels / 1e6} megapixels and ${config.limits.bytes / 1e6} MB.`;
  for (const button of all("[data-shows]")) {
    button.addEventListener("click", () => {
      showDialog($(`#${button.dataset.shows}-dialog`), button);
      update();
    });
  }
  for (const dialog of all("dialog")) dialog.onclose = () => dialog.contains($("#alert")) && showAlert(null);
}

/** @param {HTMLElement} element @param {string} root the app's address @param {string} given Python's config, as JSON */
export async function start(element, root, given) {
  Object.assign(config, JSON.parse(given), { root });
  const styled = Promise.all(STYLES.map(addStyle));
  update({ speed: config.speed, settings: config.blankJob.settings });
  startFrame();
  for (const startPart of PARTS) startPart();
  // If this fails, the earlier work stays where it is until the next visit.
  const carried = await carryOver().catch(() => null);
  announce();
  if (!hasLink()) await resume(carried);
  await styled;
  element.querySelector("#counting").removeAttribute("hidden");
  if (hasLink()) await attempt(followLink)();
}
