// An element's fingerprint: all that could help to recognise it after a redesign.
//
// Baselines store these fields, so their names must not change.

const RECORDED_ATTRIBUTES =
  /^(id|name|type|alt|title|placeholder|autocomplete|part|itemprop|max|aria-(label|haspopup|expanded|selected|valuemax)|data-.*)$/;

/** Elements whose `value` is part of the page, and not something that a person has entered. */
const FIXED_VALUE_ELEMENTS = "button, option, [type=submit], [type=radio], [type=checkbox]";

const MAX_BRIEF_LENGTH = 60;
const MAX_TEXT_LENGTH = 200;
const MAX_CAPTION_LENGTH = 80;
const MAX_SECTION_LENGTH = 120;

const MAX_ATTRIBUTES = 16;
const MAX_ATTRIBUTE_LENGTH = 120;
const MAX_CLASSES = 12;
const MAX_FORM_FIELDS = 40;
const MAX_OPTIONS = 300;

/** The value of a hidden field that may name an action or a record. Anything else may be a token. */
const READABLE_VALUE = /^(?:[\p{L}_ .-]{1,40}|[\w-]{1,9})$/u;

const NEARBY_TEXTS_PER_SIDE = 2;
const MAX_NEARBY_TEXT_LENGTH = 60;
const MAX_NEARBY_WORDS = 30;

/**
 * Returns a short description for messages, such as `button "Sign in"`.
 * @param {Element} element
 */
function brief(element) {
  let kind = roleOf(element);
  if (kind === "generic" || kind === "none") {
    const id = element.getAttribute("id");
    kind = id ? `<${element.localName} id=${id}>` : `<${element.localName}>`;
  }

  const name = truncate(nameOf(element) || textOf(element), MAX_BRIEF_LENGTH);
  return name ? `${kind} "${name}"` : kind;
}

/**
 * Returns an element's fingerprint. `Element` in `page/element.rs` documents the fields.
 * @param {Element} element
 */
function describe(element) {
  const text = truncate(textEvenIfHidden(element), MAX_TEXT_LENGTH);
  const editable = isEditable(element);
  const heading = sectionHeadingOf(element);
  const record = recordOf(element);
  const paths = pathsOf(element);
  const headers = lastingHeadersAbove(element);

  return {
    tag: element.localName,
    role: roleOf(element),
    name: truncate(nameEvenIfHidden(element, text), MAX_TEXT_LENGTH),
    text: editable || element.matches("select") ? "" : text,
    pieces: editable ? [] : textPiecesOf(element),
    attributes: recordedAttributes(element),
    classes: [...element.classList].slice(0, MAX_CLASSES),
    caption: truncate(captionOf(element), MAX_CAPTION_LENGTH),
    inColumn: headers.length > 0,
    columnGroup: truncate(headers.slice(0, -1).map(headerText).join(" "), MAX_CAPTION_LENGTH),
    section: heading ? truncate(textOf(heading), MAX_SECTION_LENGTH) : "",
    inMainSection: !heading || heading === mainHeading(document),
    record: record ? textPiecesOf(record) : [],
    form: describeForm(element),
    options: optionsOf(element),
    path: paths.fromRoot,
    anchoredPath: paths.fromId,
    near: nearbyWords(element),
    place: positionOnPage(element).map(Math.round),
    visible: isVisible(element),
    isStruckOut: isStruckOut(element),
    isControl: isControl(element),
    editable,
    submits: element.matches(SUBMIT_BUTTONS) && Boolean(ownerForm(element)),
  };
}

/**
 * Returns an element's name. The accessibility tree has none for a hidden element, so its label or
 * its text stands in.
 * @param {Element} element
 * @param {string} text
 */
function nameEvenIfHidden(element, text) {
  if (isVisible(element)) return nameOf(element);
  return labelTexts(element)[0] ?? (isField(element) ? "" : text);
}

/**
 * Returns whether all of an element's text has a line through it.
 * @param {Element} element
 */
function isStruckOut(element) {
  const onlyChild = element.childElementCount === 1 && !hasOwnText(element) ? element.firstElementChild : null;
  const levels = selfAndAncestors(onlyChild ?? element).slice(0, MAX_NEARBY_LEVELS);
  return levels.some((level) => styleOf(level).textDecorationLine.includes("line-through"));
}

/** @param {Element} element */
function nearbyWords(element) {
  const levels = selfAndAncestors(element).slice(0, MAX_NEARBY_LEVELS);
  const texts = levels.flatMap((level) => textsBeside(level, NEARBY_TEXTS_PER_SIDE));
  const words = texts.flatMap((text) => truncate(text, MAX_NEARBY_TEXT_LENGTH).split(" "));
  return unique(words).filter(Boolean).slice(0, MAX_NEARBY_WORDS);
}

/** @param {Element} element */
function recordedAttributes(element) {
  /** @type {Record<string, string>} */
  const attributes = {};

  // An element that only wraps an image is known by that image's text.
  const childAlt = element.childElementCount === 1 && element.firstElementChild?.getAttribute("alt");
  if (childAlt) attributes.alt = childAlt;

  const hasFixedValue = element.matches(FIXED_VALUE_ELEMENTS);
  const recorded = [...element.attributes].filter(({ name, value }) => {
    const isWanted = RECORDED_ATTRIBUTES.test(name) || (name === "value" && hasFixedValue);
    return isWanted && value.length <= MAX_ATTRIBUTE_LENGTH;
  });
  for (const { name, value } of recorded.slice(0, MAX_ATTRIBUTES)) attributes[name] = value;

  const href = closest(element, "a[href]")?.getAttribute("href");
  if (href) attributes.href = href.startsWith("#") ? href : withoutOwnOrigin(href);

  return attributes;
}

/**
 * Resolves a URL, and drops its origin if that is the page's own. A fingerprint then outlives a
 * change of port.
 * @param {string} href
 */
function withoutOwnOrigin(href) {
  const url = URL.parse(href, document.baseURI);
  if (!url) return href;
  return url.origin === location.origin ? url.pathname + url.search + url.hash : url.href;
}

/**
 * Returns the form that an element belongs to, and where that element would submit it.
 * @param {Element} element
 */
function describeForm(element) {
  const form = element.matches("a[href]") ? null : ownerForm(element);
  if (!form) return null;

  const action = element.getAttribute("formaction") ?? form.getAttribute("action") ?? "";
  const method = element.getAttribute("formmethod") ?? form.getAttribute("method") ?? "get";
  return {
    id: idOf(form),
    action: withoutOwnOrigin(action).replace(/[?#].*/, ""),
    method: method.toUpperCase(),
    fields: fieldNamesOf(form),
    hidden: hiddenFieldsOf(form),
  };
}

/**
 * Returns a form's hidden fields by name. A value that cannot be read is left empty.
 * @type {(form: Element) => Record<string, string>}
 */
const hiddenFieldsOf = memoize((form) => {
  const fields = descendants(form).filter(isField);
  const hidden = fields.filter((field) => field.type === "hidden" && field.name).slice(0, MAX_FORM_FIELDS);
  return Object.fromEntries(hidden.map(({ name, value }) => [name, READABLE_VALUE.test(value) ? value : ""]));
});

/**
 * Returns the options of a `<select>`. Any other element has none.
 * @param {Element} element
 */
function optionsOf(element) {
  if (!(element instanceof HTMLSelectElement)) return [];

  const options = [...element.options].slice(0, MAX_OPTIONS);
  return options.map(({ label, value, selected }) => ({ label: cleanText(label), value, selected }));
}

/** @type {(form: Element) => string[]} */
const fieldNamesOf = memoize((form) => {
  const fields = descendants(form).filter(isField);
  const names = fields.map((field) => field.name).filter(Boolean);
  return unique(names).slice(0, MAX_FORM_FIELDS);
});

/**
 * Returns an element's XPath from the root, and from the nearest ancestor with an id.
 * @type {(element: Element) => { fromRoot: string, fromId: string }}
 */
const pathsOf = memoize((element) => {
  const parent = parentOf(element);
  if (!parent) return { fromRoot: "/html[1]", fromId: "/html[1]" };

  const parentPaths = pathsOf(parent);
  const step = xpathSteps(parent).get(element) ?? "";
  const id = element.getAttribute("id");
  return {
    fromRoot: parentPaths.fromRoot + step,
    fromId: id ? `//*[@id='${id}']` : parentPaths.fromId + step,
  };
});

/**
 * Returns the XPath step, such as `/li[3]`, that leads to each child of `parent`.
 * @type {(parent: Element) => Map<Element, string>}
 */
const xpathSteps = memoize((parent) => {
  const steps = new Map();
  const countsByTag = new Map();
  for (const child of childElements(parent)) {
    const position = (countsByTag.get(child.localName) ?? 0) + 1;
    countsByTag.set(child.localName, position);
    steps.set(child, `/${child.localName}[${position}]`);
  }
  return steps;
});
