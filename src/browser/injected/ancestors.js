// The ways in which a locator could name an element and its ancestors.

const MAX_ANCESTORS = 14;
const MAX_ANCESTOR_LABELS = 3;
const MAX_CLASS_SELECTORS = 4;

const SELECTOR_ATTRIBUTES = [
  "name",
  "itemprop",
  "part",
  "data-name",
  "data-field",
  "data-action",
  "action",
  "formaction",
  "href",
  "type",
];

/** How many levels a selector that goes by structure may have. */
const STRUCTURE_DEPTH = 2;

/** An attribute value that needs no escaping in a selector. */
const SIMPLE_VALUE = /^[\w/.#-]+$/;

/** The signs that an id, class or attribute value will not last. */
const UNSTABLE_NAME_PATTERNS = [
  // A counter or a hash.
  /\d{3}|[a-z]\d+[a-z]|-r?\d+$/i,
  // The prefix of a styling library, or of a framework's generated ids.
  /^(css|sc|jsx|jss|svelte|emotion)-|^[:_«]/i,
  // A passing state.
  /active|hover|focus|selected|current/i,
];

/**
 * Returns the element and its ancestors, nearest first, each with what it could be called.
 * @param {number} id
 */
function describeAncestors(id) {
  const levels = selfAndAncestors(elementOf(id)).filter((level) => !level.matches("html, body"));
  return levels.slice(0, MAX_ANCESTORS).map((level) => ({
    tag: level.localName,
    role: roleOf(level),
    name: truncate(nameOf(level), MAX_NAME_LENGTH),
    selectors: selectorsFor(level),
    structure: structuralSelectorFor(level),
    pieces: textPiecesOf(level),
    labels: firstLabelsIn(level),
  }));
}

/**
 * Returns the short texts among an element's first labels and headings.
 * @param {Element} element
 */
function firstLabelsIn(element) {
  const labels = [...element.querySelectorAll(`label, ${HEADINGS}`)].slice(0, MAX_ANCESTOR_LABELS);
  return labels.map(textOf).filter((text) => text && text.length <= MAX_LABEL_LENGTH);
}

/**
 * Returns CSS selectors that a person might write for an element, the most stable first.
 * @param {Element} element
 */
function selectorsFor(element) {
  const tag = element.localName;
  const selectors = [];

  const id = element.getAttribute("id");
  if (id && isStableName(id)) selectors.push(`#${CSS.escape(id)}`);

  for (const attribute of [...TEST_ID_ATTRIBUTES, ...SELECTOR_ATTRIBUTES]) {
    const value = element.getAttribute(attribute);
    if (value && SIMPLE_VALUE.test(value) && isStableName(value)) selectors.push(`${tag}[${attribute}='${value}']`);
  }

  // The last classes tend to be the most specific.
  const classes = [...element.classList].filter(isStableName).reverse();
  for (const name of classes.slice(0, MAX_CLASS_SELECTORS)) selectors.push(`${tag}.${CSS.escape(name)}`);

  if (tag === "iframe") selectors.push(tag);
  return selectors;
}

/**
 * Returns a selector for an element's place in its parent, and its parent's place. It serves where
 * classes only describe a style.
 * @param {Element} element
 */
function structuralSelectorFor(element) {
  const levels = selfAndAncestors(element).slice(0, STRUCTURE_DEPTH).reverse();
  const steps = levels.map((level) => {
    const siblings = [...(level.parentNode?.children ?? [])];
    const position = siblings.filter((sibling) => sibling.localName === level.localName).indexOf(level) + 1;
    return `${level.localName}:nth-of-type(${position})`;
  });
  return steps.join(" > ");
}

/** @param {string} name */
function isStableName(name) {
  return !UNSTABLE_NAME_PATTERNS.some((pattern) => pattern.test(name));
}

/**
 * Returns whether either element contains the other, so that a click on the inner one hits both.
 * @param {number} firstId
 * @param {number} secondId
 */
function areNested(firstId, secondId) {
  const first = elementOf(firstId);
  const second = elementOf(secondId);
  return contains(first, second) || contains(second, first);
}
