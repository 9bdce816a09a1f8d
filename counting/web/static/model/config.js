/** What Python states once for the page: methods, defaults, limits and colours. See web/page.py. */
export const config = /** @type {any} */ ({});

/** The method whose dots are a job's counts. */
export const dotMethod = () => config.blankJob.settings.method;

/** @param {string} method @param {string} option */
export const honours = (method, option) => config.methods[method].options.includes(option);

/** The settings that a method honours. @param {Settings} settings */
export const usedSettings = (settings) =>
  Object.entries(settings).filter(([name]) => honours(settings.method, name));

/** As Python's `Settings.title`. @param {Settings} settings */
export function titleOf(settings) {
  const words = usedSettings(settings).flatMap(([name, value]) => {
    const spoken = name.replace("_", " ");
    if (name === "backbone") return value;
    if (name === "k") return `k = ${value}`;
    if (value === config.blankJob.settings[name]) return [];
    return typeof value === "boolean" ? `${value ? "" : "no "}${spoken}` : `${spoken} ${value}`;
  });
  return [config.methods[settings.method].title, ...words].join(", ");
}

/** Not `crypto.randomUUID`, which pages served over plain HTTP lack. */
export const newId = () => crypto.getRandomValues(new Uint32Array(3)).join("-");
