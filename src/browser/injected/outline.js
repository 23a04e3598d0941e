// The page as an outline: a line for each visible control, heading and piece of text, under the
// groups that hold them. `page/outline.rs` documents the fields of a line.

const MAX_OUTLINE_LINES = 6000;
const MAX_LINE_LENGTH = 300;
const MAX_OPTION_LENGTH = 60;

/** A control with neither a name nor a caption is described by its last few classes. */
const MAX_CAPTION_CLASSES = 2;

/** Roles that tell a reader nothing about an element. */
const PLAIN_ROLES = ["generic", "none", "presentation", "rowgroup", "paragraph", "document"];

/** States that HTML and ARIA can both express. */
const NATIVE_STATES = ["disabled", "checked", "required"];
const ARIA_STATES = ["selected", "expanded", "pressed", "invalid"];

const SLIDERS = "[role=slider], input[type=range]";

const LETTER_OR_DIGIT = /[\p{L}\p{N}]/u;

/**
 * Where a line goes: how deep it is, and whether it is in a dialog or fixed over the page.
 * @typedef {{ depth: number, floats: boolean }} Placement
 */

/**
 * Returns the outline of one element, or of the whole page.
 * @param {number | null} rootId
 */
function outline(rootId) {
  /** @type {object[]} */
  const lines = [];
  const root = rootId === null ? document.documentElement : elementOf(rootId);
  if (root) addLines(lines, root, { depth: 0, floats: false });
  return lines;
}

/**
 * Adds the lines for an element and everything in it.
 * @param {object[]} lines
 * @param {Element} element
 * @param {Placement} inherited
 */
function addLines(lines, element, inherited) {
  if (lines.length > MAX_OUTLINE_LINES || element.matches(NEVER_RENDERED)) return;

  if (!isVisible(element)) {
    // An element that is rendered but not visible may still have visible children.
    if (element.checkVisibility() || styleOf(element).display === "contents") {
      for (const child of childElements(element)) addLines(lines, child, inherited);
    }
    return;
  }

  const floats = inherited.floats || element.matches(DIALOGS) || styleOf(element).position === "fixed";
  const placement = { depth: inherited.depth, floats };

  if (isFrame(element)) {
    lines.push({ ...basicLine(element, "iframe", nameOf(element), placement), isGroup: true });
  } else if (!isLabelOfVisibleField(element) && isLeaf(element)) {
    addLeafLine(lines, element, placement);
  } else {
    addContainerLines(lines, element, placement);
  }
}

/**
 * Adds the one line for a leaf, unless there is nothing to say about it.
 * @param {object[]} lines
 * @param {Element} element
 * @param {Placement} placement
 */
function addLeafLine(lines, element, placement) {
  const name = leafName(element);

  // An empty cell keeps its line, so that the columns can be counted.
  if (!name && !isControl(element) && !element.matches(CELLS)) return;

  let caption = "";
  if (!name && isControl(element)) {
    caption = captionOf(element) || [...element.classList].slice(-MAX_CAPTION_CLASSES).join(" ");
  }

  lines.push({
    ...basicLine(element, leafRole(element), name, placement),
    caption,
    states: [...statesOf(element), ...struckOutStates(element)],
    value: outlineValue(element),
    options: outlineOptions(element),
  });
}

/**
 * Adds the lines for an element's children, under a line for the element itself if it has a role.
 * @param {object[]} lines
 * @param {Element} element
 * @param {Placement} placement
 */
function addContainerLines(lines, element, placement) {
  let childPlacement = placement;
  if (hasTellingRole(element) || element.matches(CONTROLS)) {
    const role = hasTellingRole(element) ? roleOf(element) : "clickable";
    const name = labelTexts(element)[0] ?? "";
    lines.push({ ...basicLine(element, role, name, placement), states: statesOf(element), isGroup: true });
    childPlacement = { ...placement, depth: placement.depth + 1 };
  }

  const showsOwnText = !isLabelOfVisibleField(element);
  for (const child of renderedChildren(element)) {
    if (child instanceof Element) {
      addLines(lines, child, childPlacement);
    } else if (showsOwnText) {
      const text = textOfNode(child);
      if (LETTER_OR_DIGIT.test(text)) lines.push(basicLine(element, "text", text, childPlacement));
    }
  }
}

/**
 * Returns the fields that every line has.
 * @param {Element} element
 * @param {string} role
 * @param {string} name
 * @param {Placement} placement
 */
function basicLine(element, role, name, { depth, floats }) {
  return { id: idOf(element), depth, role, name: truncate(name, MAX_LINE_LENGTH), floats };
}

/**
 * Returns whether this is a label whose text is already in the line of its field.
 * @param {Element} element
 */
function isLabelOfVisibleField(element) {
  return element instanceof HTMLLabelElement && element.control !== null && isVisible(element.control);
}

/** @param {Element} element */
function hasTellingRole(element) {
  return !PLAIN_ROLES.includes(roleOf(element));
}

/**
 * Returns whether one line says all that there is to say about an element.
 * @param {Element} element
 */
function isLeaf(element) {
  if (element.matches("select, textarea, img, svg") || isEditable(element)) return true;

  const text = textOf(element);
  const fitsInLine = text.length <= MAX_LINE_LENGTH;
  if (isControl(element) || element.matches(HEADINGS)) return fitsInLine && !containsControlOrFrame(element);
  if (!text) return element.matches("[title], [aria-label]") && !containsControlOrFrame(element);

  const cannotBeSplit = !element.childElementCount;
  return hasOwnText(element) && (fitsInLine || cannotBeSplit) && !containsControlOrFrame(element);
}

/** @param {Element} element */
function containsControlOrFrame(element) {
  return descendants(element).some((inner) => inner.matches(CONTROLS) || isFrame(inner));
}

/** @param {Element} element */
function leafRole(element) {
  if (hasTellingRole(element)) return roleOf(element);
  if (isEditable(element)) return "textbox";
  return isControl(element) ? "clickable" : "text";
}

/**
 * Returns what a leaf is called. A control goes by its name, and anything else by its text.
 * @param {Element} element
 */
function leafName(element) {
  const text = isField(element) || isEditable(element) ? "" : textOf(element);
  const name = isControl(element) ? nameOf(element) || text : text || nameOf(element);
  return name || (element.getAttribute("title") ?? "");
}

/** @param {Element} element */
function statesOf(element) {
  const states = [
    ...NATIVE_STATES.filter((state) => element.matches(`:${state}, [aria-${state}=true]`)),
    ...ARIA_STATES.filter((state) => element.matches(`[aria-${state}=true]`)),
  ];
  if (element.matches("[aria-expanded=false]")) states.push("collapsed");
  if (element.matches("[readonly], [aria-readonly=true]")) states.push("readonly");
  if (element.matches(SLIDERS)) states.push(...sliderStates(element));
  return states;
}

/**
 * Returns where a slider stands, and its bounds.
 * @param {Element} slider
 */
function sliderStates(slider) {
  const isNative = slider instanceof HTMLInputElement;
  const figures = {
    min: slider.getAttribute(isNative ? "min" : "aria-valuemin"),
    max: slider.getAttribute(isNative ? "max" : "aria-valuemax"),
    now: isNative ? slider.value : slider.getAttribute("aria-valuenow"),
  };
  const known = Object.entries(figures).filter(([, figure]) => figure);
  const states = known.map(([name, figure]) => `${name}=${Number(figure)}`);

  const text = slider.getAttribute("aria-valuetext");
  return text ? [...states, `shows=${JSON.stringify(truncate(text, MAX_OPTION_LENGTH))}`] : states;
}

/**
 * Returns a state for the text of an element that has a line through it, as an old price has.
 * @param {Element} element
 */
function struckOutStates(element) {
  if (isStruckOut(element)) return ["struck-out"];

  const hasLine = (/** @type {Element} */ inner) => styleOf(inner).textDecorationLine.includes("line-through");
  const texts = descendants(element).filter(hasLine).map(textOf).filter(Boolean);
  return texts.map((text) => `struck-out=${JSON.stringify(truncate(text, MAX_OPTION_LENGTH))}`);
}

/**
 * Returns what a field holds. A secret never leaves the page.
 * @param {Element} element
 */
function outlineValue(element) {
  if (!isEditable(element) && !element.matches("select")) return "";

  // The text of a list box is that of all its options, whichever are chosen.
  const value = element.matches("select") ? shownValue(element) : shownValue(element) || textOf(element);
  const isSecret = element.matches("[type=password]") || secretFields.has(element);
  return value && isSecret ? "•••" : truncate(value, MAX_TEXT_LENGTH);
}

/** @param {Element} element */
function outlineOptions(element) {
  if (!(element instanceof HTMLSelectElement)) return [];
  return [...element.options].map((option) => truncate(option.label, MAX_OPTION_LENGTH));
}
