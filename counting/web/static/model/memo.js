const remembered = new WeakMap();
const numbers = new WeakMap();
let last = 0;

/** `work()` once for an owner, until one of the `inputs` changes. @param {object} owner @param {any[]} inputs */
export function once(owner, inputs, work) {
  const known = remembered.get(owner);
  if (known?.inputs.every((input, index) => input === inputs[index])) return known.value;
  const value = work();
  remembered.set(owner, { inputs, value });
  return value;
}

/** Text that differs whenever one of these objects has been replaced. @param {(object | null)[]} objects */
export const identity = (...objects) =>
  objects.map((one) => one && (numbers.get(one) ?? numbers.set(one, ++last).get(one))).join();
