// Text as a person reads it.

/** Drops invisible characters and icon glyphs, and folds white space. @param {string} text */
function fold(text) {
  const shown = text.replace(/[\u00ad\u200b\u200e\u200f\u202a-\u202e\u2060-\u2069\ufeff\ue000-\uf8ff]/g, "");
  return shown.replace(/\s+/g, " ").trim();
}

/** @param {string} text */
const comparable = (text) =>
  fold(text.replace(/\p{Default_Ignorable_Code_Point}/gu, ""))
    .normalize()
    .toLowerCase();

/** Cuts between words, because half of a secret could not be scrubbed. @param {string} text @param {number} length */
const shortened = (text, length) =>
  text.length > length ? text.slice(0, text.lastIndexOf(" ", length) + 1).trim() : text;

/** @param {string} text @param {string} transform */
function transformed(text, transform) {
  if (transform === "uppercase") return text.toUpperCase();
  if (transform === "lowercase") return text.toLowerCase();
  return transform === "capitalize" ? text.replace(/(?<=^|\s)\p{L}/gu, (letter) => letter.toUpperCase()) : text;
}

/** What is placed against something outside `clipper`, and so is not clipped by it. @param {Element} parent @param {Element} clipper @returns {Element[]} */
function escapeesOf(parent, clipper) {
  return childElements(parent).flatMap((child) => {
    const anchor = child instanceof HTMLElement ? child.offsetParent : clipper;
    const escapes = ["absolute", "fixed"].includes(styleOf(child).position) && !(anchor && holds(clipper, anchor));
    return escapes ? [child] : escapeesOf(child, clipper);
  });
}

/** `innerText` would do, but it stops at shadow roots. @type {(element: Element) => string} */
const drawnText = remembered((element) => {
  const { display, visibility, contentVisibility, textTransform } = styleOf(element);
  if (display !== "contents" && !element.checkVisibility()) return "";
  if (element.matches("input:is([type=submit], [type=button], [type=reset])") && visibility === "visible") {
    return ` ${shownValue(element)} `;
  }
  if (element.matches("br, input, textarea, iframe, select:not([multiple], [size])")) return " ";
  const isClipped = display !== "inline" && display !== "contents" && styleOf(element).overflow !== "visible";
  if (contentVisibility === "hidden") return "";
  // The overflow of `html` and `body` is the window's.
  if (isClipped && !hasOwnBox(element) && !element.matches("html, body")) {
    return escapeesOf(element, element).map(drawnText).join(" ");
  }
  const showsText = visibility === "visible" && !element.matches("details:not([open])");
  let text = "";
  for (const child of drawnChildren(element)) {
    if (child instanceof Element) text += drawnText(child);
    else if (child instanceof Text && showsText) text += transformed(child.data.replace(/\s+/g, " "), textTransform);
  }
  return display.startsWith("inline") || display === "contents" ? text : ` ${text} `;
});

/** @type {(element: Element) => string} */
const textOf = remembered((element) => fold(drawnText(element)));

/** Its text, even while it is hidden. @param {Element} element */
const anyTextOf = (element) => (isVisible(element) ? textOf(element) : fold(element.textContent ?? ""));

/** @param {Element} element */
const hasOwnText = (element) => drawnChildren(element).some((child) => child instanceof Text && child.data.trim());

/** What a field shows. @param {Element} element */
function shownValue(element) {
  if (element instanceof HTMLSelectElement)
    return [...element.selectedOptions].map((option) => option.label).join(", ");
  return isField(element) ? element.value : "";
}

/** @param {Element} element */
const showsValue = (element) =>
  isField(element) && !element.matches("[type=password], [type=checkbox], [type=radio]") && isVisible(element);

/** @param {Element} element */
const fieldValues = (element) => descendants(element).filter(showsValue).map(shownValue);

/**
 * @param {Words} words
 * @param {boolean} whole
 * @returns {(text: string, element: Element) => boolean}
 */
function matcher(words, whole) {
  if ("text" in words) {
    const wanted = comparable(words.text);
    if (!whole) return (text) => comparable(text).includes(wanted);
    return (text) => text.length <= 4 * wanted.length + 200 && comparable(text) === wanted;
  }
  const unicode = /\\[pP]\{|\\u\{/.test(words.pattern) ? "u" : "";
  const [exact, anyCase] = ["", "i"].map((flag) => new RegExp(words.pattern, flag + unicode));
  // Where a style decides the letter case, the author of the pattern could have meant either.
  return (text, element) =>
    anyCase.test(fold(text)) &&
    (words.ignoreCase || exact.test(fold(text)) || styleOf(element).textTransform !== "none");
}
