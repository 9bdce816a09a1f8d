// Runs what the job lacks, one task at a time. A task that is interrupted is simply wanted again later.

import { state, subscribe, update } from "../model/store.js";
import { Refusal, Unreachable } from "./server.js";

/** Why a task, by its key, is not tried again. @type {Map<string, string>} */
export const failures = new Map();

/**
 * @typedef {object} Task
 * @property {string} key all that its result depends on
 * @property {string} [id] its photo's
 * @property {Panel} [panel]
 * @property {Job} [record] what a count would send
 * @property {(signal: AbortSignal, onProgress: (status: Progress, points: Point[]) => void) => Promise<any>} run
 * @property {(result: any) => void} finish
 * @property {(message: string) => void} [fail]
 */

export class Lane {
  /** @type {(Task & {controller: AbortController, progress: Progress, points: Point[]}) | null} */
  running = null;

  /** @param {() => Iterable<Task | null>} tasks the wanted ones, the most urgent first */
  start(tasks) {
    const wanted = () => {
      if (!state.job || state.offline || state.passive) return null;
      for (const task of tasks()) if (task && !failures.has(task.key)) return task;
      return null;
    };
    subscribe(() => {
      const task = wanted();
      if (task?.key === this.running?.key) return;
      this.running?.controller.abort();
      this.running = null;
      if (task) this.#perform(task);
      update();
    });
  }

  /** @param {Task} task */
  async #perform(task) {
    const controller = new AbortController();
    const mine = { ...task, controller, progress: { stage: "Counting" }, points: [] };
    this.running = mine;
    try {
      const result = await task.run(controller.signal, (progress, points) => {
        Object.assign(mine, { progress, points: mine.points.concat(points) });
        update();
      });
      if (!controller.signal.aborted) task.finish(result);
    } catch (error) {
      if (!controller.signal.aborted && !(error instanceof Unreachable)) {
        const message = error instanceof Refusal ? error.message : "That did not work on this photo.";
        if (!(error instanceof Refusal)) reportError(error);
        if (task.fail) task.fail(message);
        else failures.set(task.key, message);
      }
    }
    if (this.running === mine) this.running = null;
    update();
  }
}
