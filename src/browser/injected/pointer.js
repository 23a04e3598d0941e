// Finds where to point at an element, and checks that it is ready. Rust sends the input itself.

/** A frame that is off screen is never drawn, so a timer stands in for its animation frames. */
const ANIMATION_FRAME_TIMEOUT_MS = 100;

/** The points of a box to try, as fractions of its width and height. The middle comes first. */
const POINTS_TO_TRY = [
  { across: 0.5, down: 0.5 },
  { across: 0.5, down: 0.15 },
  { across: 0.5, down: 0.85 },
  { across: 0.1, down: 0.5 },
  { across: 0.9, down: 0.5 },
];

const MOVING_PROPERTIES =
  /transform|translate|scale|rotate|^(top|left|right|bottom|inset|margin|padding)|width|height/i;

/** A field with a shorter side than this, in pixels, is not what a person points at. */
const MIN_FIELD_SIDE = 5;

/** An ancestor is still part of a drawn control if it is at most this many pixels wider and higher. */
const CONTROL_MARGIN = { width: 100, height: 24 };

const PRESS_EVENTS = ["pointerdown", "mousedown", "pointerup", "mouseup", "click", "dblclick"];

/**
 * What covered the last element that we tried to point at, if anything did.
 * @type {Element | null}
 */
let lastCover = null;

/** The box, as JSON, that the last element had when a free point on it was found. */
let expectedBox = "";

/** Removes the listeners of the press guard. */
let pressGuard = new AbortController();
let hasPressMissed = false;

/**
 * @param {NotReady["reason"]} reason
 * @param {string} [detail]
 */
function notReady(reason, detail) {
  return { Err: { reason, detail } };
}

/**
 * Scrolls until a point on the element is free. Several positions are tried, because sticky bars
 * cover some and not others.
 * @param {number} id
 * @param {object} needs
 * @param {boolean} needs.enabled Whether the element must be enabled.
 * @param {ScrollLogicalPosition | null} needs.align The position to try first. Rust sets it when
 *   something in an outer frame covered the last point.
 * @returns {Ready<Point>}
 */
function findFreePoint(id, { enabled, align }) {
  if (enabled && isDisabled(controlOf(id))) {
    // A form may enable its button only once the field is left.
    leaveTypedField();
    return notReady("disabled");
  }
  const element = pointerTargetOf(id);

  lastCover = null;
  for (const alignment of /** @type {const} */ ([align, "center", "end", "start"])) {
    if (alignment) scrollToAlignment(element, alignment);

    for (const point of pointsOn(element)) {
      const hit = elementAt(point);
      if (hit && inputReaches(element, hit)) {
        expectedBox = JSON.stringify(boxOf(element));
        lastCover = null;
        return { Ok: point };
      }

      // What covers the middle of the window is the real obstacle, and not just a sticky bar.
      if (alignment === "center") lastCover ??= hit;
    }
  }
  return blockedBy(lastCover);
}

/**
 * Returns what a person points at to reach an element. For a field that is tucked away, that is the
 * control which the page draws around it.
 * @param {number} id
 */
function pointerTargetOf(id) {
  const element = elementOf(id);
  if (!element.matches(`${TEXT_FIELDS}, select`) && !element.editContext) return element;
  if (!isTuckedAway(element)) return element;

  const ancestors = selfAndAncestors(element).slice(1);
  const [nearest, ...outer] = ancestors.filter((level) => !isTiny(level) && !level.matches("html, body"));
  if (!nearest) return element;

  const { width, height } = nearest.getBoundingClientRect();
  const isSameControl = (/** @type {Element} */ level) => {
    const box = level.getBoundingClientRect();
    return box.width <= width + CONTROL_MARGIN.width && box.height <= height + CONTROL_MARGIN.height;
  };
  return outer.slice(0, 2).findLast(isSameControl) ?? nearest;
}

/**
 * Returns whether a field takes the keys, and leaves the drawing to other elements.
 * @param {Element} field
 */
function isTuckedAway(field) {
  const { opacity, clip, clipPath } = styleOf(field);
  const parent = parentOf(field);
  const isClipped = clip !== "auto" || clipPath !== "none" || (parent !== null && clipsAllContent(parent));
  return opacity === "0" || isClipped || isTiny(field);
}

/** @param {Element} element */
function isTiny(element) {
  const { width, height } = element.getBoundingClientRect();
  return Math.min(width, height) < MIN_FIELD_SIDE;
}

/**
 * Converts a point in an `<iframe>` to this frame's viewport, unless something here covers it.
 * @param {number} id The `<iframe>`.
 * @param {Point} innerPoint
 * @returns {Ready<Point>}
 */
function translateFromFrame(id, innerPoint) {
  const frame = /** @type {HTMLElement} */ (elementOf(id));
  const box = frame.getBoundingClientRect();
  const style = styleOf(frame);

  // The frame has a border and padding, and a transform may scale it.
  const unscaledX = frame.clientLeft + Number.parseFloat(style.paddingLeft) + innerPoint.x;
  const unscaledY = frame.clientTop + Number.parseFloat(style.paddingTop) + innerPoint.y;
  const point = {
    x: box.left + (unscaledX * box.width) / frame.offsetWidth,
    y: box.top + (unscaledY * box.height) / frame.offsetHeight,
  };

  const hit = elementAt(point);
  if (hit === frame) return { Ok: point };

  lastCover = hit;
  return blockedBy(hit);
}

/**
 * Says why a point cannot be reached.
 * @param {Element | null} cover What is at the point instead. There is nothing outside the window.
 */
function blockedBy(cover) {
  return cover ? notReady("covered", brief(overlayOf(cover))) : notReady("off_screen");
}

/**
 * Checks, with the pointer on the element, that it has kept still and is what the pointer is over.
 * @param {number} id
 * @param {boolean} willPress Whether to guard the press that follows.
 * @returns {Promise<Ready<null>>}
 */
async function checkStable(id, willPress) {
  await nextAnimationFrame();
  const element = pointerTargetOf(id);

  const isStartingToMove = selfAndAncestors(element).some((ancestor) => ancestor.getAnimations().some(isAboutToMove));
  if (isStartingToMove || JSON.stringify(boxOf(element)) !== expectedBox) return notReady("moving");

  const hoverTargets = [element, closest(element, CONTROLS), ...labelsOf(element)];

  // On a page with no doctype, a bare `:hover` matches only links.
  if (!hoverTargets.some((target) => target?.matches(":is(:hover)"))) {
    return notReady("covered", "something that appears under the pointer");
  }

  endPressGuard();
  if (willPress) startPressGuard(element);
  return { Ok: null };
}

/**
 * Returns whether an animation will move its element. It shows no change until its first frame,
 * and one that only changes colours never moves anything.
 * @param {Animation} animation
 */
function isAboutToMove({ pending, effect }) {
  if (!pending || !(effect instanceof KeyframeEffect)) return false;

  const properties = effect.getKeyframes().flatMap((keyframe) => Object.keys(keyframe));
  return properties.some((property) => MOVING_PROPERTIES.test(property));
}

/**
 * Swallows the next press if it starts anywhere but on `element`, as the page may still move.
 * @param {Element} element
 */
function startPressGuard(element) {
  let isFirstEvent = true;

  /** @param {Event} event */
  const guard = (event) => {
    const hit = trustedTarget(event);
    if (!hit) return;

    // The first event decides for the whole press.
    if (isFirstEvent) hasPressMissed = !inputReaches(element, hit);
    isFirstEvent = false;

    if (hasPressMissed) {
      event.preventDefault();
      event.stopImmediatePropagation();
    }
  };
  for (const type of PRESS_EVENTS) addEventListener(type, guard, { capture: true, signal: pressGuard.signal });
}

/** Ends the guard, and returns false if it swallowed a press. */
function endPressGuard() {
  const hasLanded = !hasPressMissed;
  pressGuard.abort();
  pressGuard = new AbortController();
  hasPressMissed = false;
  return hasLanded;
}

/**
 * Returns the innermost element that an event is for, unless a script made the event up.
 * @param {Event} event
 */
function trustedTarget(event) {
  if (!event.isTrusted) return undefined;

  // An event's path leaves out what is in a closed shadow root.
  const target = event.composedPath().find((node) => node instanceof Element);
  if (!target || !closedRoots.has(target)) return target;
  if (event instanceof MouseEvent) return elementAt(event) ?? target;
  return shadowRootOf(target)?.activeElement ?? target;
}

/**
 * Scrolls to the end of an element, because a lazy list loads more when its end comes into view.
 * @param {number} id
 */
async function scrollToEnd(id) {
  const element = elementOf(id);
  const isTallerThanWindow = element.getBoundingClientRect().height > innerHeight;
  scrollToAlignment(element, isTallerThanWindow ? "end" : "center");
  element.scrollTo({ top: element.scrollHeight, behavior: "instant" });

  await nextAnimationFrame();
  await nextAnimationFrame();
}

/**
 * Scrolls an element into view. If it has no box, its label or an ancestor stands in.
 * @param {Element} element
 * @param {ScrollLogicalPosition} alignment
 */
function scrollToAlignment(element, alignment) {
  const target = [element, ...labelsOf(element), ...selfAndAncestors(element)].find(hasOwnBox) ?? element;
  target.scrollIntoView({ block: alignment, inline: "center", behavior: "instant" });
}

/**
 * Returns points on the parts of an element, and of its labels, that are in the window.
 * @param {Element} element
 * @returns {Point[]}
 */
function pointsOn(element) {
  const targets = [element, ...labelsOf(element)];
  const boxes = targets.flatMap((target) => (hasOwnBox(target) ? [...target.getClientRects()] : [boxOf(target)]));

  const points = [];
  for (const { across, down } of POINTS_TO_TRY) {
    for (const box of boxes) {
      const left = Math.max(box.left, 0);
      const top = Math.max(box.top, 0);
      const width = Math.min(box.right, innerWidth) - left;
      const height = Math.min(box.bottom, innerHeight) - top;
      if (width > 0 && height > 0) points.push({ x: left + width * across, y: top + height * down });
    }
  }
  return points;
}

/**
 * Returns the innermost element at a point, through shadow roots.
 * @param {Point} point
 */
function elementAt({ x, y }) {
  let hit = document.elementFromPoint(x, y);
  while (hit) {
    const inner = shadowRootOf(hit)?.elementFromPoint(x, y);
    if (!inner || inner === hit) break;
    hit = inner;
  }
  return hit;
}

/**
 * Returns whether input that lands on `hit` is input to `element`.
 * @param {Element} element
 * @param {Element} hit
 */
function inputReaches(element, hit) {
  // An element that takes no input itself, such as an icon, stands for the control around it.
  const takesNoInput = styleOf(element).pointerEvents === "none" || !hasOwnBox(element);
  if (takesNoInput && hit === closest(element, CONTROLS)) return true;

  // A label stands for its field, but a link or a button inside the label does not.
  const isInLabel = labelsOf(element).some((label) => contains(label, hit));
  if (isInLabel && !closest(hit, "a[href], button")) return true;

  if (contains(element, hit)) return true;

  // A slot has no box, so input on its text lands on its parent.
  return element.matches("slot") && childElements(hit).includes(element);
}

function nextAnimationFrame() {
  return new Promise((resolve) => {
    requestAnimationFrame(resolve);
    setTimeout(resolve, ANIMATION_FRAME_TIMEOUT_MS);
  });
}
