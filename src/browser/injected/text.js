// Text as a person reads it, and how it is compared with a query.

/** Soft hyphens, zero-width and direction marks, and the private use area of icon fonts. */
const UNREADABLE_CHARACTERS = /[\u00ad\u200b\u200e\u200f\u202a-\u202e\u2060-\u2069\ufeff\ue000-\uf8ff]/g;

const LETTER = /\p{L}/u;

const BUTTON_INPUTS = "input:is([type=submit], [type=button], [type=reset])";

/** Elements that separate the text around them, and add none to it. */
const TEXTLESS_ELEMENTS = "br, input, textarea, iframe, select:not([multiple], [size])";

// Digits count as the cents of a number if they are at most this fraction of its size, and this many pixels from it.
const SMALL_DIGITS_RATIO = 0.85;
const MAX_CENTS_GAP = 2;

const MAX_SMALL_DIGITS_LENGTH = 6;
const MAX_NUMBER_LENGTH = 30;
const RAISED_DIGITS = "⁰¹²³⁴⁵⁶⁷⁸⁹";

// A text that is this much longer than a query cannot equal it, so it is not worth normalising.
const MAX_LENGTH_FACTOR = 4;
const MAX_EXTRA_LENGTH = 200;

/**
 * Drops invisible characters and icon glyphs, and collapses white space.
 * @param {string} text
 */
function cleanText(text) {
  return text.replace(UNREADABLE_CHARACTERS, "").replace(/\s+/g, " ").trim();
}

/**
 * Returns the form in which texts are compared, which ignores letter case and Unicode composition.
 * @param {string} text
 */
function comparable(text) {
  const withoutIgnorables = text.replace(/\p{Default_Ignorable_Code_Point}/gu, "");
  return cleanText(withoutIgnorables).normalize().toLowerCase();
}

/**
 * Shortens a text. It is cut between words, because half of a secret could not be scrubbed.
 * @param {string} text
 * @param {number} maxLength
 */
function truncate(text, maxLength) {
  if (text.length <= maxLength) return text;

  const lastSpace = text.lastIndexOf(" ", maxLength);
  return text.slice(0, lastSpace + 1).trim();
}

/**
 * Returns the visible text of an element.
 * @type {(element: Element) => string}
 */
const textOf = memoize((element) => cleanText(renderedText(element)));

/**
 * Returns the text of an element, even while it is hidden.
 * @param {Element} element
 */
function textEvenIfHidden(element) {
  return isVisible(element) ? textOf(element) : cleanText(element.textContent ?? "");
}

/**
 * Returns the text of an element or a text node. Any other node has none.
 * @param {Node} node
 */
function textOfNode(node) {
  if (node instanceof Element) return textOf(node);
  return node instanceof Text ? cleanText(node.data) : "";
}

/**
 * Returns whether there is text directly in the element, and not only in its child elements.
 * @param {Element} element
 */
function hasOwnText(element) {
  return renderedChildren(element).some((child) => child instanceof Text && child.data.trim() !== "");
}

const renderedText = textReader(() => false);

/**
 * Returns a function that gives an element's text, with spaces around each block. `innerText` would
 * do, but it stops at shadow roots.
 * @param {(element: Element) => boolean} isLeftOut
 */
function textReader(isLeftOut) {
  /** @type {(element: Element) => string} */
  const read = memoize((element) => {
    const { display, visibility, contentVisibility } = styleOf(element);
    if (display !== "contents" && (!element.checkVisibility() || isLeftOut(element))) return "";

    if (element.matches(BUTTON_INPUTS) && visibility === "visible") return ` ${shownValue(element)} `;
    if (element.matches(TEXTLESS_ELEMENTS)) return " ";
    if (contentVisibility === "hidden") return "";
    if (clipsAllContent(element)) return unclippedDescendants(element, element).map(read).join(" ");

    const text = textOfChildren(element, read);
    const isInline = display.startsWith("inline") || display === "contents";
    return isInline ? text : ` ${text} `;
  });
  return read;
}

/**
 * @param {Element} element
 * @param {(child: Element) => string} read
 */
function textOfChildren(element, read) {
  const { visibility, textTransform } = styleOf(element);
  const showsOwnText = visibility === "visible" && !element.matches("details:not([open])");

  let text = "";
  let sourceOfText = element;
  for (const child of renderedChildren(element)) {
    if (child instanceof Element) {
      const childText = read(child);
      text = joinSmallDigits(text, childText, sourceOfText, child) ?? text + childText;
      if (childText.trim()) sourceOfText = child;
    } else if (child instanceof Text && showsOwnText) {
      text += applyTextTransform(child.data.replace(/\s+/g, " "), textTransform);
      if (child.data.trim()) sourceOfText = element;
    }
  }
  return text;
}

/**
 * Joins a number to the small digits that are set right after it, or returns null if these are none.
 * Two such digits are its cents, as in $19⁹⁹. One is a footnote or a power, and stays raised.
 * @param {string} before
 * @param {string} digits
 * @param {Element} numberElement
 * @param {Element} digitsElement
 */
function joinSmallDigits(before, digits, numberElement, digitsElement) {
  if (digits.length > MAX_SMALL_DIGITS_LENGTH || !/^ *\d\d? *$/.test(digits)) return null;
  const number = /\d[\d.,]*(?= *$)/.exec(before.slice(-MAX_NUMBER_LENGTH))?.[0];
  if (!number || !/\d$/.test(number)) return null;

  const sizeOf = (/** @type {Element} */ element) => Number.parseFloat(styleOf(element).fontSize);
  const isRaised = styleOf(digitsElement).verticalAlign === "super";
  const isSmall = sizeOf(digitsElement) <= SMALL_DIGITS_RATIO * sizeOf(numberElement);
  if (!isRaised && !(isSmall && touchesOnOneLine(numberElement, digitsElement, before))) return null;

  const hasCents = /[.,]\d\d?$/.test(number);
  if (digits.trim().length === 2 && !hasCents) {
    return `${before.trimEnd()}${number.includes(".") ? "," : "."}${digits.trimStart()}`;
  }
  return isRaised ? before + digits.replace(/\d/g, (digit) => RAISED_DIGITS[Number(digit)]) : null;
}

/**
 * @param {Element} numberElement It holds the digits too, if the number is its own text.
 * @param {Element} digitsElement
 * @param {string} before
 */
function touchesOnOneLine(numberElement, digitsElement, before) {
  if (contains(numberElement, digitsElement)) {
    const isBlock = !styleOf(digitsElement).display.startsWith("inline");
    return !before.endsWith(" ") && (!isBlock || styleOf(numberElement).display.endsWith("flex"));
  }
  const number = boxOf(numberElement);
  const digits = boxOf(digitsElement);
  return areOnSameLine(number, digits) && gapBetween(number, digits) <= MAX_CENTS_GAP;
}

/**
 * @param {string} text
 * @param {string} transform A value of the CSS property `text-transform`.
 */
function applyTextTransform(text, transform) {
  switch (transform) {
    case "uppercase":
      return text.toUpperCase();
    case "lowercase":
      return text.toLowerCase();
    case "capitalize":
      return text.replace(/(?<=^|\s)\p{L}/gu, (letter) => letter.toUpperCase());
    default:
      return text;
  }
}

/**
 * Returns whether the element has no area and hides its overflow, as a collapsed panel does.
 * @param {Element} element
 */
function clipsAllContent(element) {
  const style = styleOf(element);
  const clips = style.display !== "inline" && style.display !== "contents" && style.overflow !== "visible";

  // The overflow of `html` and `body` applies to the window.
  return clips && !hasOwnBox(element) && !element.matches("html, body");
}

/**
 * Returns the elements under `parent` that are positioned against something outside `clipper`, and
 * so are not clipped by it.
 * @param {Element} parent
 * @param {Element} clipper
 * @returns {Element[]}
 */
function unclippedDescendants(parent, clipper) {
  return childElements(parent).flatMap((child) => {
    const isPositioned = ["absolute", "fixed"].includes(styleOf(child).position);
    const anchor = child instanceof HTMLElement ? child.offsetParent : clipper;
    const escapes = isPositioned && !(anchor && contains(clipper, anchor));
    return escapes ? [child] : unclippedDescendants(child, clipper);
  });
}

/**
 * Returns the value that a field shows. Any other element has none.
 * @param {Element} element
 */
function shownValue(element) {
  if (element instanceof HTMLSelectElement) {
    return [...element.selectedOptions].map((option) => option.label).join(", ");
  }
  return isField(element) ? element.value : "";
}

/**
 * Returns a test for texts that equal the query, or that its pattern matches.
 * @param {QueryText} query
 * @returns {TextMatcher}
 */
function wholeTextMatcher(query) {
  if ("pattern" in query) return patternMatcher(query);

  const wanted = comparable(query.text);
  const maxLength = MAX_LENGTH_FACTOR * wanted.length + MAX_EXTRA_LENGTH;
  return (text) => text.length <= maxLength && comparable(text) === wanted;
}

/**
 * Returns a test for texts that contain the query, or that its pattern matches.
 * @param {QueryText} query
 * @returns {TextMatcher}
 */
function substringMatcher(query) {
  if ("pattern" in query) return patternMatcher(query);

  const wanted = comparable(query.text);
  return (text) => comparable(text).includes(wanted);
}

/**
 * @param {{ pattern: string, ignoreCase: boolean }} query
 * @returns {TextMatcher}
 */
function patternMatcher({ pattern, ignoreCase }) {
  // Unicode mode is stricter, so it is used only for the escapes that need it.
  const flags = /\\[pP]\{|\\u\{/.test(pattern) ? "u" : "";
  const exactCase = new RegExp(pattern, flags);
  const anyCase = new RegExp(pattern, `i${flags}`);

  return (text, element) => {
    const cleaned = cleanText(text);
    if (!anyCase.test(cleaned)) return false;

    // Where a style decides the letter case, the pattern's author could have meant either one.
    return ignoreCase || exactCase.test(cleaned) || styleOf(element).textTransform !== "none";
  };
}
