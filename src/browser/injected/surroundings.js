// What an element's position says about it: its caption, its section and its record.

/** How many siblings, on each side of an element, are searched for text. */
const MAX_SIBLING_DISTANCE = 11;

/** Text counts as beside an element if it is a sibling at one of this many nearest levels. */
const MAX_NEARBY_LEVELS = 3;

/** A longer text is content, and not a label for something else. */
const MAX_LABEL_LENGTH = 40;

/** An element with more text than this is a region of the page, and not a record. */
const MAX_RECORD_LENGTH = 600;

const MAX_PIECE_LENGTH = 100;
const MAX_PIECES = 16;

const RECORDS = `${ROWS}, li, [role=listitem], article`;

/**
 * Returns what a person would call a field or a value: its label, its column, or the text next to
 * it.
 * @param {Element} element
 */
function captionOf(element) {
  if (isField(element) || element.matches("[aria-labelledby]")) {
    const label = labelTexts(element)[0];
    if (label) return label;
  }

  const header = lastingHeadersAbove(element).at(-1);
  if (header) return headerText(header);

  for (const level of selfAndAncestors(element).slice(0, MAX_NEARBY_LEVELS)) {
    const texts = textsBeside(level, 1).filter((text) => LETTER.test(text));
    if (texts.length > 0) return texts.find((text) => text.length <= MAX_LABEL_LENGTH) ?? "";
  }
  return "";
}

/**
 * Returns the texts of an element's nearest siblings: first those before it, then those after it.
 * @param {Element} element
 * @param {number} countPerSide
 */
function textsBeside(element, countPerSide) {
  return [...siblingTexts(element, -1, countPerSide), ...siblingTexts(element, 1, countPerSide)];
}

/**
 * Returns the texts of the nearest siblings on one side that have any, the nearest first.
 * @param {Element} element
 * @param {1 | -1} direction
 * @param {number} count
 */
function siblingTexts(element, direction, count) {
  const parent = parentOf(element);
  if (!parent) return [];

  const { children, indices } = indexedChildren(parent);
  const start = indices.get(element) ?? 0;
  const texts = [];
  for (let distance = 1; distance <= MAX_SIBLING_DISTANCE && texts.length < count; distance++) {
    const sibling = children[start + direction * distance];
    const text = sibling ? textOfNode(sibling) : "";
    if (text) texts.push(text);
  }
  return texts;
}

/** @type {(parent: Element) => { children: Node[], indices: Map<Node, number> }} */
const indexedChildren = memoize((parent) => {
  const children = renderedChildren(parent);
  const indices = new Map(children.map((child, index) => [child, index]));
  return { children, indices };
});

/**
 * Returns the heading that an element is under.
 * @type {(element: Element) => Element | undefined}
 */
const sectionHeadingOf = memoize((element) => {
  const parent = parentOf(element);
  if (!parent) return undefined;
  return precedingHeadings(parent).get(element) ?? sectionHeadingOf(parent);
});

/**
 * Returns, for each child of `parent`, the last heading among the siblings before it.
 * @type {(parent: Element) => Map<Element, Element | undefined>}
 */
const precedingHeadings = memoize((parent) => {
  const headings = new Map();

  /** @type {Element | undefined} */
  let lastHeading;
  for (const child of childElements(parent)) {
    headings.set(child, lastHeading);
    lastHeading = asHeading(child) ?? lastHeading;
  }
  return headings;
});

/**
 * Returns the visible heading that an element is, or that it merely wraps.
 * @param {Element} element
 * @returns {Element | undefined}
 */
function asHeading(element) {
  if (element.matches(HEADINGS)) return isVisible(element) ? element : undefined;

  if (element.matches("slot")) return childElements(element).map(asHeading).findLast(Boolean);

  const heading = element.querySelector(HEADINGS);
  if (!heading) return undefined;

  const isWrapper = element.matches("header, hgroup") || textOf(element) === textOf(heading);
  return isWrapper && isVisible(heading) ? heading : undefined;
}

/**
 * Returns the heading that names the page.
 * @type {(root: Document) => Element | undefined}
 */
const mainHeading = memoize((root) => {
  for (const selector of ["main h1", "h1", HEADINGS]) {
    const found = [...root.querySelectorAll(selector)].find((heading) => isVisible(heading) && textOf(heading));
    if (found) return found;
  }
  return undefined;
});

/**
 * Returns the row, list item or card that an element belongs to.
 * @type {(element: Element) => Element | undefined}
 */
const recordOf = memoize((element) => {
  if (element.matches("body, main, html") || textOf(element).length > MAX_RECORD_LENGTH) return undefined;
  if (element.matches(RECORDS) || isRepeatedCard(element) || hasOwnHeading(element)) return element;

  const parent = parentOf(element);
  return parent ? recordOf(parent) : undefined;
});

/**
 * Returns whether an element has several children, and a neighbour with the same tag and classes.
 * @param {Element} element
 */
function isRepeatedCard(element) {
  const isGroupWithClass = element.className && element.childElementCount > 1;
  if (!isGroupWithClass) return false;

  const neighbours = [element.previousElementSibling, element.nextElementSibling];
  return neighbours.some((other) => other?.localName === element.localName && other.className === element.className);
}

/** @param {Element} element */
function hasOwnHeading(element) {
  return childElements(element).some((child) => child.matches(HEADINGS) && child !== mainHeading(document));
}

/**
 * Returns the separate pieces of text in an element, unless it is too large to be a record.
 * @type {(element: Element) => string[]}
 */
const textPiecesOf = memoize((element) => {
  if (textOf(element).length > MAX_RECORD_LENGTH) return [];

  const texts = [element, ...descendants(element)].filter(hasOwnText).map(textOf);
  const pieces = texts.filter((text) => text && text.length <= MAX_PIECE_LENGTH);
  return unique(pieces).slice(0, MAX_PIECES);
});
