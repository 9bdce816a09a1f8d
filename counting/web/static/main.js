// Starts the page. Gradio calls `start` once its HTML is in place.

import { startBatch } from "./batch.js";
import { startClasses } from "./classes.js";
import { startCompare } from "./compare.js";
import { $, all, attempt, host, make, showAlert } from "./dom.js";
import { startEditor } from "./editor.js";
import { startFiles } from "./files.js";
import { startLiveCount } from "./live.js";
import { startPanel } from "./panel.js";
import { connectionFailed, receive } from "./queue.js";
import { followLink, startShare } from "./share.js";
import { startStorage } from "./storage.js";
import { update } from "./store.js";

const beside = (name) => new URL(name, import.meta.url).href;

export async function start({ props, watch, ...given }) {
  Object.assign(host, given, { settings: JSON.parse(props.settings) });
  watch("reply", () => receive(props.reply));
  window.addEventListener("counting-failed", connectionFailed);
  const styled = new Promise((onload) =>
    document.head.append(make("link", { rel: "stylesheet", href: beside("page.css"), onload })),
  );

  $("#logo").src = beside("icon.svg");
  $("#alert-close").onclick = () => showAlert(null);
  $("#show-help").onclick = () => $("#help-dialog").showModal();
  const { uploadMinutes, limits } = host.settings;
  $("#privacy").textContent =
    `Your work is kept in this browser. The server deletes an upload within ${uploadMinutes} minutes, unless you create a link to it. ` +
    `A photo may have ${limits.pixels / 1e6} megapixels and ${limits.bytes / 1e6} MB.`;
  for (const dialog of all("dialog")) dialog.onclose = () => dialog.contains($("#alert")) && showAlert(null);

  for (const startPart of [
    startLiveCount,
    startPanel,
    startClasses,
    startEditor,
    startFiles,
    startCompare,
    startShare,
  ])
    startPart();
  update({ speed: host.settings.speed });
  await Promise.all([styled, startBatch(), startStorage()]);
  $("#counting").hidden = false;
  if (/[?&](share|example)=/.test(location.search)) await attempt(followLink)();
}
