// Pictures of the photo to show: an upright preview, and a sharper part when zoomed in.

import { host, showAlert } from "./dom.js";
import { postAbout } from "./server.js";
import { update } from "./store.js";

const SETTLE_MS = 150;
let shown = {};
let timer;

function replace(picture, blob) {
  URL.revokeObjectURL(picture?.href);
  return blob && URL.createObjectURL(blob);
}

export function previewOf(photo) {
  if (shown.id !== photo.id) {
    replace(shown);
    replace(shown.detail);
    const mine = (shown = { id: photo.id });
    postAbout(photo, "preview").then(
      (blob) => {
        if (shown === mine) mine.href = replace(null, blob);
        update();
      },
      (error) => showAlert(error.message),
    );
  }
  return shown;
}

/** Fetch `part` of the photo at full sharpness, once the view has stopped moving. */
export function wantDetail(photo, size, part, scale) {
  const reduction = Math.max(...size) / host.settings.previewSide;
  const extent = part.map((value, index) => Math.round(Math.min(Math.max(value, 0), size[index % 2])));
  const mine = previewOf(photo);
  if (mine.wanted === String(extent)) return;
  mine.wanted = String(extent);
  clearTimeout(timer);
  if (reduction <= 1 || scale * reduction * devicePixelRatio < 1.3) return;
  timer = setTimeout(async () => {
    const blob = await postAbout(photo, "preview", { part: extent }).catch(() => null);
    if (!blob || shown !== mine || mine.wanted !== String(extent)) return;
    mine.detail = { href: replace(mine.detail, blob), extent };
    update();
  }, SETTLE_MS);
}
