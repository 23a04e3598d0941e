// What a person can see, which is less than what they can act on.
//
// A control that is transparent until the pointer is over it can be clicked. A message that is
// transparent, or is parked outside the window, has not been shown.

/** Below this opacity, nothing can be made out. */
const MIN_OPACITY = 0.02;

/** How long content gets to start fading in, once it has been scrolled to. */
const FADE_IN_DELAY_MS = 60;

const MAX_SCROLLS_TO_REVEAL = 50;

/** The share of its frame that a slide fills. Narrower things are in a strip that a wheel may scroll. */
const MIN_SLIDE_WIDTH = 0.5;

/** @type {WeakSet<Element>} */
const scrolledToReveal = new WeakSet();

/**
 * Returns the text of an element that a person can see.
 * @type {(element: Element) => string}
 */
const seenTextOf = memoize((element) => (isInSight(element) ? cleanText(seenText(element)) : ""));

const seenText = textReader(hidesItsContent);

/**
 * Returns the text that is drawn for a person. It is less than what is seen: a `read` may want a
 * price that is spelt out for screen readers, or every slide of a carousel.
 */
const drawnText = textReader(
  (element) => hidesItsContent(element) || isForScreenReaders(element) || isSlideOutOfView(element),
);

/**
 * Returns those of the elements that a person can see, and that pass the filters by what they show.
 * @param {number[]} ids
 * @param {QueryFilter[]} filters
 */
async function keepSeen(ids, filters) {
  await scrollToReveal(ids.map(elementOf));

  return withCaches(() => {
    let elements = ids.map(elementOf).filter((element) => isInSight(element) || showsOnHover(element));
    for (const { kind, words } of filters) {
      if (kind !== "has" && kind !== "holds") continue;

      // A control that shows only on hover has no text in sight, and goes by the text that it will have.
      const matcher = substringMatcher(words);
      const showsWords = (/** @type {Element} */ part) => matcher(seenTextOf(part), part);
      elements = elements.filter(
        (element) => !isInSight(element) || [element, ...descendants(element)].some(showsWords),
      );
    }
    return elements.map(idOf);
  });
}

/**
 * Scrolls once to each transparent element that is outside the window. Many pages fade their content
 * in as it comes into view.
 * @param {Element[]} elements
 */
async function scrollToReveal(elements) {
  const layers = elements.flatMap((element) => selfAndAncestors(element).find(isTransparent) ?? []);
  const waiting = unique(layers).filter((layer) => !scrolledToReveal.has(layer) && isOutsideWindow(boxOf(layer)));

  for (const layer of waiting.slice(0, MAX_SCROLLS_TO_REVEAL)) {
    scrolledToReveal.add(layer);
    layer.scrollIntoView({ block: "center", behavior: "instant" });
    await nextAnimationFrame();
    await new Promise((resolve) => setTimeout(resolve, FADE_IN_DELAY_MS));
  }
}

/** @type {(element: Element) => boolean} */
const isInSight = memoize((element) => {
  const parent = parentOf(element);
  return !hidesItsContent(element) && (!parent || isInSight(parent));
});

/** @param {Element} element */
function hidesItsContent(element) {
  return isTransparent(element) || isScaledToNothing(element) || isParked(element);
}

/**
 * Returns whether a transparent element is a control that still takes input. Styled checkboxes, and
 * the buttons of a row that show on hover, are built that way.
 * @param {Element} element
 */
function showsOnHover(element) {
  const takesInput = closest(element, CONTROLS) && styleOf(element).pointerEvents !== "none";
  const isInClosedLayer = selfAndAncestors(element).some(
    (level) => (level.matches(DIALOGS) && !isInSight(level)) || (level !== element && isParked(level)),
  );
  return Boolean(takesInput) && !isInClosedLayer && (isField(element) || !isParked(element));
}

/**
 * An element that is fading in counts as shown from the first moment.
 * @param {Element} element
 */
function isTransparent(element) {
  const { opacity, display } = styleOf(element);
  if (Number(opacity) >= MIN_OPACITY || display === "contents") return false;
  return !element.getAnimations().some((animation) => animation.playState === "running");
}

/** @param {Element} element */
function isScaledToNothing(element) {
  const { transform, scale } = styleOf(element);
  if (transform === "none" && scale === "none") return false;
  return element instanceof HTMLElement && element.offsetWidth * element.offsetHeight > 0 && !hasOwnBox(element);
}

/**
 * Returns whether an element has been moved out of the window, to where no scrolling reaches.
 * @param {Element} element
 */
function isParked(element) {
  const { position, transform, translate } = styleOf(element);
  const isMoved = position !== "static" || transform !== "none" || translate !== "none";
  if (!isMoved) return false;

  const box = boxOf(element);
  if (!hasArea(box) || !isOutsideWindow(box)) return false;

  // A drawer may leave its handle in the window.
  const contents = boxOfContents(element);
  if (hasArea(contents) && !isOutsideWindow(contents)) return false;

  const reach = scrollingReachOf(element);
  return (
    box.right + reach.left <= 0 ||
    box.bottom + reach.up <= 0 ||
    box.left - reach.right >= innerWidth ||
    box.top - reach.down >= innerHeight
  );
}

/**
 * Returns whether an element is clipped to a point. In a control, such text stands for an icon.
 * @param {Element} element
 */
function isForScreenReaders(element) {
  const { position, overflow, clip, clipPath } = styleOf(element);
  const isClipped = overflow !== "visible" || clip !== "auto" || clipPath !== "none";
  if (position === "static" || !isClipped || closest(element, CONTROLS)) return false;

  const box = boxOf(element);
  const isPoint = hasArea(box) && box.width <= 1 && box.height <= 1;
  return isPoint || /^rect\(([01]px,? ?){4}\)$/.test(clip);
}

/**
 * Returns whether an element is a panel that waits beside the frame of a carousel or a wizard.
 * @param {Element} element
 */
function isSlideOutOfView(element) {
  const frame = overflowingAncestorOf(element);
  if (!frame || !/hidden|clip/.test(styleOf(frame).overflowX) || closest(element, TABLES)) return false;

  const box = boxOf(element);
  const view = boxOf(frame);
  const isBeside = box.left >= view.right - 1 || box.right <= view.left + 1;
  return isBeside && box.width >= MIN_SLIDE_WIDTH * view.width;
}

/**
 * Returns the nearest element around this one that scrolls or clips its content, short of the page.
 * @type {(element: Element) => Element | null}
 */
const overflowingAncestorOf = memoize((element) => {
  const parent = parentOf(element);
  if (!parent || parent.matches("html, body") || styleOf(element).position === "fixed") return null;

  const { overflowX, position } = styleOf(parent);
  const isSkipped = styleOf(element).position === "absolute" && position === "static";
  return overflowX === "visible" || isSkipped ? overflowingAncestorOf(parent) : parent;
});

/** @param {DOMRect} box */
function isOutsideWindow(box) {
  return box.right <= 0 || box.bottom <= 0 || box.left >= innerWidth || box.top >= innerHeight;
}

/**
 * Returns how far the lists and the page around an element can still be scrolled in each direction.
 * @param {Element} element
 */
function scrollingReachOf(element) {
  const reach = { left: 0, right: 0, up: 0, down: 0 };

  for (const scroller of scrollersAround(element)) {
    reach.up += scroller.scrollTop;
    reach.down += scroller.scrollHeight - scroller.clientHeight - scroller.scrollTop;

    const isPage = scroller === document.scrollingElement;
    if (isPage && !canScrollPageSideways()) continue;

    // From right to left, `scrollLeft` counts down from 0.
    const range = scroller.scrollWidth - scroller.clientWidth;
    const isRightToLeft = styleOf(isPage ? (document.body ?? scroller) : scroller).direction === "rtl";
    const fromLeft = isRightToLeft ? range + scroller.scrollLeft : scroller.scrollLeft;
    reach.left += fromLeft;
    reach.right += range - fromLeft;
  }
  return reach;
}

/**
 * Returns what moves an element when it is scrolled, nearest first. The last may be the page.
 * @param {Element} element
 */
function scrollersAround(element) {
  const scrollers = [];
  for (const level of selfAndAncestors(element)) {
    const { overflow, position } = styleOf(level);
    const isWindow = level.matches("html") || (level.matches("body") && !hasOwnScrolling(level));
    if (level !== element && !isWindow && /auto|scroll|hidden/.test(overflow)) scrollers.push(level);

    const isFixedToWindow = position === "fixed" && !(level instanceof HTMLElement && level.offsetParent);
    if (isFixedToWindow) return scrollers;
  }
  return document.scrollingElement ? [...scrollers, document.scrollingElement] : scrollers;
}

/**
 * The overflow of `body` applies to the window, unless `html` has one too.
 * @param {Element} body
 */
function hasOwnScrolling(body) {
  return styleOf(body).overflow !== "visible" && styleOf(document.documentElement).overflow !== "visible";
}

function canScrollPageSideways() {
  const roots = [document.documentElement, document.body];
  return !roots.some((root) => root && /hidden|clip/.test(styleOf(root).overflowX));
}
