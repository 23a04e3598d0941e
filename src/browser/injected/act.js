// Whether an element is ready, and where to point at it. The input itself comes from outside the page.

/** @param {Unready["reason"]} reason @param {string} [detail] */
const unready = (reason, detail) => ({ Err: { reason, detail } });

/** A frame that is off screen draws nothing, so a timer stands in. */
const nextFrame = () =>
  new Promise((resolve) => {
    requestAnimationFrame(resolve);
    setTimeout(resolve, 100);
  });

/** A label stands for its field. @param {number} id */
function controlOf(id) {
  const element = elementOf(id);
  const label = element.matches(CONTROLS) ? null : closest(element, "label");
  return (label instanceof HTMLLabelElement && label.control) || element;
}

/** @param {Element} element */
const isDisabled = (element) =>
  Boolean(closest(element, ":is(button, input, select, textarea, option):disabled, [aria-disabled=true]"));

/** @param {Point} point */
function elementAt({ x, y }) {
  let hit = document.elementFromPoint(x, y);
  for (
    let inner = hit?.shadowRoot?.elementFromPoint(x, y);
    inner && inner !== hit;
    inner = hit.shadowRoot?.elementFromPoint(x, y)
  ) {
    hit = inner;
  }
  return hit;
}

/** Whether input that lands on `hit` is input to `element`. @param {Element} element @param {Element} hit */
function reaches(element, hit) {
  const passesThrough = styleOf(element).pointerEvents === "none" || !hasOwnBox(element);
  if (passesThrough && hit === closest(element, CONTROLS)) return true;
  // A link inside a label is not the label.
  const inLabel = labelsOf(element).some((label) => holds(label, hit)) && !closest(hit, "a[href], button");
  return inLabel || holds(element, hit) || childElements(hit).some((slot) => slot === element && slot.matches("slot"));
}

/** Points on an element and its labels, the middle first. @param {Element} element @returns {Point[]} */
function pointsOn(element) {
  const boxes = [element, ...labelsOf(element)].flatMap((each) =>
    hasOwnBox(each) ? [...each.getClientRects()] : [boxOf(each)],
  );
  return [
    [0.5, 0.5],
    [0.5, 0.15],
    [0.5, 0.85],
    [0.1, 0.5],
    [0.9, 0.5],
  ].flatMap(([across, down]) =>
    boxes.flatMap((box) => {
      const [left, right] = [Math.max(box.left, 0), Math.min(box.right, innerWidth)];
      const [top, bottom] = [Math.max(box.top, 0), Math.min(box.bottom, innerHeight)];
      return right > left && bottom > top ? { x: left + (right - left) * across, y: top + (bottom - top) * down } : [];
    }),
  );
}

/** @param {Element} element @param {ScrollLogicalPosition} block */
function reveal(element, block) {
  const boxed = [element, ...labelsOf(element), ...lineage(element)].find(hasOwnBox) ?? element;
  boxed.scrollIntoView({ block, inline: "center", behavior: "instant" });
}

/** @type {Element | null} */
let lastCover = null;
let aimedAt = "";

/** @param {Element} element */
const placeOf = (element) => JSON.stringify(boxOf(element));

/**
 * Scrolls until a point on the element is free, as sticky bars cover some positions and not others.
 * @param {number} id
 * @param {{ enabled: boolean, align: ScrollLogicalPosition | null }} needs `align` comes from a frame's parent.
 * @returns {Ready<Point>}
 */
function aim(id, { enabled, align }) {
  const element = elementOf(id);
  if (enabled && isDisabled(controlOf(id))) return unready("disabled");
  lastCover = null;
  for (const block of /** @type {const} */ ([align, "center", "end", "start"])) {
    if (block) reveal(element, block);
    for (const point of pointsOn(element)) {
      const hit = elementAt(point);
      if (hit && reaches(element, hit)) {
        [aimedAt, lastCover] = [placeOf(element), null];
        return { Ok: point };
      }
      if (block === "center") lastCover ??= hit;
    }
  }
  return lastCover ? unready("covered", brief(layerOf(lastCover))) : unready("off_screen");
}

/** A point in a frame, as the frame's parent has it. @param {number} id @param {Point} inner @returns {Ready<Point>} */
function throughFrame(id, inner) {
  const frame = /** @type {HTMLElement} */ (elementOf(id));
  const [box, style] = [frame.getBoundingClientRect(), styleOf(frame)];
  const point = {
    x: box.left + ((frame.clientLeft + Number.parseFloat(style.paddingLeft) + inner.x) * box.width) / frame.offsetWidth,
    y: box.top + ((frame.clientTop + Number.parseFloat(style.paddingTop) + inner.y) * box.height) / frame.offsetHeight,
  };
  const hit = elementAt(point);
  if (hit === frame) return { Ok: point };
  lastCover = hit;
  return hit ? unready("covered", brief(layerOf(hit))) : unready("off_screen");
}

/** The banner or dialog that an element belongs to. @param {Element} element */
function layerOf(element) {
  const floats = (/** @type {Element} */ each) => ["fixed", "sticky"].includes(styleOf(each).position);
  return closest(element, DIALOGS) ?? lineage(element).findLast(floats) ?? element;
}

/** An animation shows no change until its first frame. One of colours alone never will. @param {Animation} animation */
function isAboutToMove({ pending, effect }) {
  const keyframes = pending && effect instanceof KeyframeEffect ? effect.getKeyframes() : [];
  const moves = /transform|translate|scale|rotate|^(top|left|right|bottom|inset|margin|padding)|width|height/i;
  return keyframes.some((keyframe) => Object.keys(keyframe).some((property) => moves.test(property)));
}

const PRESSES = ["pointerdown", "mousedown", "pointerup", "mouseup", "click", "dblclick"];
let watch = new AbortController();
let missed = false;

/**
 * With the pointer on it, checks that the element has kept still and is what the pointer is over.
 * The page may still move before a press, so a press that starts elsewhere is swallowed.
 * @param {number} id
 * @param {boolean} willPress
 * @returns {Promise<Ready<null>>}
 */
async function steady(id, willPress) {
  await nextFrame();
  const element = elementOf(id);
  const starting = lineage(element).some((each) => each.getAnimations().some(isAboutToMove));
  if (starting || placeOf(element) !== aimedAt) return unready("moving");
  const hovered = [element, closest(element, CONTROLS), ...labelsOf(element)].some((each) => each?.matches(":hover"));
  if (!hovered) return unready("covered", "something that appears under the pointer");
  pressLanded();
  if (!willPress) return { Ok: null };
  let judged = false;
  /** @param {Event} event */
  const judge = (event) => {
    const hit = event.composedPath().find((node) => node instanceof Element);
    if (!event.isTrusted || !hit) return;
    if (!judged) missed = !reaches(element, hit);
    judged = true;
    if (!missed) return;
    event.preventDefault();
    event.stopImmediatePropagation();
  };
  for (const type of PRESSES) addEventListener(type, judge, { capture: true, signal: watch.signal });
  return { Ok: null };
}

function pressLanded() {
  const landed = !missed;
  watch.abort();
  [watch, missed] = [new AbortController(), false];
  return landed;
}

/** @param {number} id @returns {Ready<boolean>} */
function isChecked(id) {
  const control = controlOf(id);
  if (control.matches("input:is([type=checkbox], [type=radio])")) return { Ok: control.matches(":checked") };
  const state = closest(control, "[aria-checked], [aria-pressed]");
  return state ? { Ok: state.matches("[aria-checked=true], [aria-pressed=true]") } : unready("not_checkable");
}

/** Lazy lists load when their end comes into view. @param {number} id */
async function scrollToEnd(id) {
  const element = elementOf(id);
  reveal(element, element.getBoundingClientRect().height > innerHeight ? "end" : "center");
  element.scrollTo({ top: element.scrollHeight, behavior: "instant" });
  await nextFrame();
  await nextFrame();
}

/** @returns {Found | null} */
function focused() {
  let element = document.activeElement;
  while (element?.shadowRoot?.activeElement) element = element.shadowRoot.activeElement;
  return element && { id: idOf(element), isFrame: isFrame(element) };
}
