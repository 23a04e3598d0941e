// The entry point through which Rust calls the page scripts.
//
// `page/world.rs` joins the scripts into one scope, in an isolated world that the page cannot
// reach. No compiler checks the names below against Rust, so search both sides to rename one.

const FUNCTIONS = {
  // Finding elements.
  documentRoot: () => document,
  elementOf,
  expectMarks,
  find,
  focused,
  frameIds,
  keepSeen,
  provideClosedRoots,
  provideRoles,
  takeMarks,

  // Describing elements.
  areNested,
  brief: (/** @type {number} */ id) => brief(elementOf(id)),
  describe: (/** @type {number} */ id) => describe(elementOf(id)),
  describeAncestors,
  observe,
  survey,

  // The pointer.
  checkStable,
  endPressGuard,
  findFreePoint,
  scrollToEnd,
  translateFromFrame,

  // Fields.
  announceChange,
  characterBoxes,
  fieldKind,
  fileInput,
  findAriaOption,
  focusAndSelect,
  isChecked,
  isEmptyField,
  isSentBy,
  languageOf,
  readBack,
  readValues,
  selectOption,
  sendsFormOnEnter,
  setPickerValue,
  sliderGeometry,
  sliderState,
  submission,

  // Lists.
  gridRows,
  gridRowsOfList,
  hasDrawnItsView,
  isSwitchedOff: (/** @type {number} */ id) => isSwitchedOff(elementOf(id)),
  nextPageControlAfter,
  pagePosition,
  placesInList,
  recordTexts,
  scrollList,
  virtualListAround,
  virtualLists,

  // The page as a whole.
  asksForPassword,
  documentHost,
  facts,
  hasMoreControlsThan,
  landmark,
  outline,
  pageVersion,
  seenPieces,
  shows,
  showsLoadingSign,
  wholeText,

  // Waiting.
  runQueuedTasks,
  timeSinceChange,
  waitForChange,

  // Screenshots.
  markElement,
  markSecret,
  pictureArea,
  setMasks,
  setTags,
  visiblePictures,
  visibleTexts,

  // Storage.
  storedItems,
  syncStorage,

  // WebMCP.
  callPageTool,
  pageTools,

  // Recording a person.
  highlights,
  startReplay,
  startWatching,
};

/**
 * Defines the entry point, and returns whether the browser offers roles and names to scripts.
 *
 * The ids of execution contexts are reused after a navigation. So the entry point's name includes
 * the world's id, and a call that was meant for an earlier document fails.
 * @param {string} worldId
 */
function install(worldId) {
  /**
   * @param {keyof typeof FUNCTIONS} name
   * @param {unknown[]} values
   */
  const entryPoint = (name, ...values) => withCaches(() => Reflect.apply(FUNCTIONS[name], null, values));
  Reflect.set(globalThis, `sk_${worldId}`, entryPoint);

  return "computedRole" in Element.prototype;
}
