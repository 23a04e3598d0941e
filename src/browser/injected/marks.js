// Learns which elements a Playwright locator matches. Playwright sends an event to each of them.

/** @type {Element[]} */
let markedElements = [];

/** @type {AbortController | undefined} */
let markListener;

/** @param {string} name The event's name, which is random so that no page listens for it. */
function expectMarks(name) {
  markListener?.abort();
  markListener = new AbortController();
  markedElements = [];

  const note = (/** @type {Event} */ event) => markedElements.push(/** @type {Element} */ (event.composedPath()[0]));
  addEventListener(name, note, { capture: true, signal: markListener.signal });
}

function takeMarks() {
  markListener?.abort();
  return markedElements.splice(0).map((element) => ({ id: idOf(element), isVisible: isVisible(element) }));
}
