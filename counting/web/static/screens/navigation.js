// Which job this tab shows. Each is a step in the browser's history, so Back and reload find it again.

import { open, state, subscribe, update } from "../model/store.js";
import { isUnsaved, openStored, saveNow } from "../storage/saving.js";
import { $ } from "./dom.js";

let latest = 0;

const place = () => ({
  ...history.state,
  counting: state.job && { id: state.work.id, current: state.current },
});

/** Save what is open. If the browser will not keep it, the person decides. */
async function mayLeave() {
  await saveNow();
  return (
    !isUnsaved() ||
    confirm("This browser could not keep the work that is open. Leave it without saving a project?")
  );
}

/** Show the work that `load` gives, or a stored job by its id, unless something else was opened meanwhile. @param {() => Promise<Work | string>} load */
export async function opening(load, { replacing = false } = {}) {
  const mine = ++latest;
  update({ opening: "Opening the photo…" });
  try {
    const work = await load();
    if (mine !== latest || !(await mayLeave())) return;
    if (state.job && !replacing) history.pushState(place(), "");
    if (typeof work === "string") await openStored(work);
    else open(work);
    window.scrollTo(0, 0);
    if (typeof work !== "string" && work.job.photos[0].panels.length) $("#show-compare").click();
  } finally {
    if (mine === latest) update({ opening: "" });
  }
}

/** Close the job, which has been deleted. */
export const close = () => update({ job: null, work: null, welcome: true, past: [], future: [] });

/** Open what this tab showed last, or else the job that `fallback` names. @param {string | null} fallback */
export async function resume(fallback) {
  let last = history.state?.counting;
  try {
    last ??= JSON.parse(sessionStorage.getItem("counting"));
  } catch {
    // A browser that refuses storage has kept nothing to open.
  }
  if (last || fallback) await openStored(last?.id ?? fallback, last?.current);
}

export function startNavigation() {
  let noted = "null";
  subscribe(() => {
    const now = JSON.stringify(place().counting);
    if (now === noted) return;
    noted = now;
    try {
      history.replaceState(place(), "");
      sessionStorage.setItem("counting", now);
    } catch {
      // Refused, or too often at once. The job is still in Recent work.
    }
  });
  window.addEventListener("popstate", async ({ state: entry }) => {
    if (entry?.counting && (await mayLeave())) await openStored(entry.counting.id, entry.counting.current);
  });
}
