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

/** The room that the picture of an element leaves around it, in pixels. */
const PICTURE_MARGIN = { x: 160, y: 60 };

/**
 * Returns the part of the page that shows an element with its surroundings, or null if that is in a
 * frame or outside the window.
 * @param {number} id
 */
function pictureArea(id) {
  const box = boxOf(elementOf(id));
  if (window !== top || !hasArea(box) || isOutsideWindow(box)) return null;

  const left = Math.max(0, box.left - PICTURE_MARGIN.x);
  const upper = Math.max(0, box.top - PICTURE_MARGIN.y);
  const width = Math.min(innerWidth, box.right + PICTURE_MARGIN.x) - left;
  const height = Math.min(innerHeight, box.bottom + PICTURE_MARGIN.y) - upper;
  return { x: left + scrollX, y: upper + scrollY, width, height };
}
