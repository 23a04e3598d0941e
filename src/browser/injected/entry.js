// What the Rust side can call. The scripts are joined into one scope, in an isolated world that the page cannot reach.

const CALLS = {
  aim,
  areNested,
  ariaOption,
  callPageTool,
  changed,
  elementOf,
  facts,
  fieldKind,
  fileInput,
  find,
  focused,
  frameIds,
  highlights,
  isChecked,
  landmark,
  legible,
  localItems,
  look,
  mask,
  nextTask,
  outline,
  pageTools,
  pass,
  pick,
  pressLanded,
  quietFor,
  read,
  scrollToEnd,
  selectOption,
  shows,
  storedItems,
  sliderValue,
  steady,
  submission,
  surroundings,
  survey,
  tag,
  takeFocus,
  teach,
  throughFrame,
  watchPerson,
  wholeText,
  brief: (/** @type {number} */ id) => brief(elementOf(id)),
  describe: (/** @type {number} */ id) => describe(elementOf(id)),
  giveSecret: (/** @type {number} */ id) => givenSecrets.add(controlOf(id)) && null,
  host: () => (URL.parse(origin) ?? location).hostname,
};

/**
 * Context ids are reused after a navigation, so the entry has a name that only this document's caller knows.
 * @param {string} entry
 * @returns {boolean} Whether the browser offers roles and names to scripts.
 */
function install(entry) {
  /** @param {keyof typeof CALLS} name @param {unknown[]} values */
  const call = (name, ...values) => {
    try {
      return Reflect.apply(CALLS[name], null, values);
    } finally {
      for (const memory of memories) memory.clear();
    }
  };
  Reflect.set(globalThis, `sk_${entry}`, call);
  return "computedRole" in Element.prototype;
}
