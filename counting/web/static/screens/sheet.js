// Close-ups of the candidates that would teach most. The person taps those that are wrong.

import { dotMethod } from "../model/config.js";
import { narrowedTo } from "../model/job.js";
import { editPhoto, photo, state, subscribe } from "../model/store.js";
import { candidatesOf, correctedDots, tallyOf } from "../model/tally.js";
import { onlyDots, postAbout } from "../network/server.js";
import { $, all, attempt, formatCount, make, setText } from "./dom.js";
import { TRUST } from "./learning.js";

const STEPS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
let asked = { objects: null, rows: [] };

/** @param {string} picture a JPEG in base64 @param {boolean} counted */
function makeTile(picture, counted) {
  const verdict = make("span");
  const tile = make(
    "button",
    {},
    make("img", { src: `data:image/jpeg;base64,${picture}`, alt: "" }),
    make("i"),
    verdict,
  );
  const say = (isCounted) => {
    tile.ariaPressed = isCounted;
    verdict.textContent = isCounted ? "✓ Counted" : "✕ Not counted";
  };
  tile.onclick = () => say(tile.ariaPressed !== "true");
  say(counted);
  return tile;
}

async function nextSheet() {
  const entry = photo();
  asked = { objects: null, rows: [] };
  $("#sheet").replaceChildren();
  setText("#sheet-ask", "Choosing what to ask…");
  const { rows, pictures } = await postAbout(narrowedTo(state.job, onlyDots(entry)), "doubtful");
  // Learning may still be under way, and the sheet shows what it settles on.
  while (photo().detections[dotMethod()]?.taught?.outdated && $("#sheet-dialog").open && !state.offline)
    await new Promise(requestAnimationFrame);
  const detection = photo().detections[dotMethod()];
  if (detection?.objects !== entry.detections[dotMethod()].objects) return;
  const counted = new Set(tallyOf(state.job, photo(), detection).unfiltered.map(({ row }) => row));
  asked = { objects: detection.objects, rows };
  setText(
    "#sheet-ask",
    rows.length
      ? "Is the ringed thing in each counted rightly? Tap those that are wrong."
      : "Nothing doubtful is left.",
  );
  $("#sheet").replaceChildren(...rows.map((row, index) => makeTile(pictures[index], counted.has(row))));
  $("#sheet button")?.focus();
}

async function confirmSheet() {
  const detection = photo().detections[dotMethod()];
  if (detection?.objects === asked.objects) {
    const [dots, tiles] = [correctedDots(state.job, photo(), detection, true), all("#sheet button")];
    const answers = asked.rows.map((row, index) =>
      dots.answer(candidatesOf(detection)[row], tiles[index].ariaPressed === "true"),
    );
    editPhoto({ corrections: [...photo().corrections, ...answers] });
  }
  await nextSheet();
}

/** @param {KeyboardEvent} event */
function onKey(event) {
  const tiles = all("#sheet button");
  if (event.key === "Enter") $("#sheet-confirm").click();
  else if (event.key in STEPS) {
    const [[across, down], perRow] = [
      STEPS[event.key],
      tiles.filter((tile) => tile.offsetTop === tiles[0].offsetTop).length,
    ];
    tiles[tiles.indexOf(event.target) + across + down * perRow]?.focus();
  } else return;
  event.preventDefault();
}

export function startSheet() {
  $("#show-sheet").addEventListener("click", attempt(nextSheet));
  $("#sheet-confirm").onclick = attempt(confirmSheet);
  $("#sheet").onkeydown = onKey;
  subscribe(() => {
    const tally = $("#sheet-dialog").open && tallyOf(state.job, photo());
    if (tally) setText("#sheet-count", `Count: ${formatCount(tally.count)} · ${TRUST[tally.reliability]}`);
  });
}
