// The page as a repair needs it: every element that a step could mean, and the ways to name one.

const MOST_SURVEYED = 3000;
const OPENERS =
  "summary, [aria-expanded=false], [aria-haspopup]:not([aria-haspopup=false], [aria-expanded=true]), [role=tab]:not([aria-selected=true])";

/** Each element that some control says it opens. @type {(root: Document) => Map<Element, Element>} */
const declaredOpeners = remembered((root) => {
  const openers = new Map();
  for (const element of descendants(root)) {
    for (const attribute of ["aria-controls", "aria-owns", "popovertarget", "commandfor"]) {
      for (const panel of referenced(element, attribute)) openers.set(panel, element);
    }
    for (const { value } of [...element.attributes].filter(({ name }) => /^(href|data-.*target)$/.test(name))) {
      const panel = value.startsWith("#") && root.getElementById(value.slice(1));
      if (panel && !openers.has(panel)) openers.set(panel, element);
    }
    if (element.matches("[role=tabpanel], [role=menu]")) {
      for (const tab of referenced(element, "aria-labelledby")) openers.set(element, tab);
    }
  }
  return openers;
});

/** The visible control that would show a hidden element, or show the way to it. @param {Element} element @param {number} depth @returns {Element | undefined} */
function openerOf(element, depth = 0) {
  const hidden = lineage(element).filter((level) => !isVisible(level));
  const outermost = hidden.at(-1);
  const declared = hidden.map((level) => declaredOpeners(document).get(level)).find(Boolean);
  const summary = closest(element, "details:not([open])")?.querySelector("summary");
  const before = outermost?.previousElementSibling;
  const beside =
    before && ([before, ...descendants(before)].findLast(isControl) ?? (textOf(before).length <= 40 ? before : null));
  const opener = declared ?? summary ?? beside;
  if (!opener || isVisible(opener)) return opener ?? undefined;
  return depth < 3 ? openerOf(opener, depth + 1) : undefined;
}

/** @param {Element} element */
function isWorthSurveying(element) {
  if (element.matches("html, body, option, optgroup, svg *, br")) return false;
  if (!isVisible(element)) return element.matches(CONTROLS) || hasOwnText(element);
  const isMarked = element.matches(
    `[id], [role], [title], [aria-label], [data-testid], img, svg, ${CELLS}, ${ROWS}, li`,
  );
  return (
    isControl(element) ||
    hasOwnText(element) ||
    isMarked ||
    (element.hasAttribute("class") && textOf(element).length <= 200)
  );
}

/** What lies over the page: the last thing that stopped an action, and any modal dialog. */
function layers() {
  const modal = descendants(document).filter((each) => each.matches(`:modal, ${DIALOGS}`) && isVisible(each));
  const cover = lastCover?.isConnected ? layerOf(lastCover) : null;
  // A backdrop is often the empty sibling of what it sets off.
  const beside = cover && !textOf(cover) ? [cover.previousElementSibling, cover.nextElementSibling] : [];
  const floating = beside.filter((each) => each && styleOf(each).position !== "static");
  return /** @type {Element[]} */ ([...modal, cover, ...floating].filter(Boolean));
}

/** @param {string[]} hints On a huge page, elements that show one of these words come first. */
function survey(hints) {
  let elements = descendants(document).filter(isWorthSurveying);
  if (elements.length > MOST_SURVEYED) {
    /** @param {Element} element */
    const worth = (element) => {
      const words =
        `${[...element.attributes].map(({ value }) => value).join(" ")} ${shortened(textOf(recordOf(element) ?? element), 600)}`.toLowerCase();
      return (
        2 * hints.filter((hint) => words.includes(hint)).length +
        Number(element.matches(CONTROLS)) +
        2 * Number(isField(element) || element.matches("button"))
      );
    };
    const ranked = elements.map((element) => ({ element, worth: worth(element) })).sort((a, b) => b.worth - a.worth);
    const kept = new Set(ranked.slice(0, MOST_SURVEYED).map(({ element }) => element));
    elements = elements.filter((element) => kept.has(element));
  }
  const above = layers();
  return elements.map((element) => {
    const opener = isVisible(element) ? undefined : openerOf(element);
    return {
      id: idOf(element),
      element: describe(element),
      opener: opener ? idOf(opener) : null,
      opens: element.matches(`${OPENERS}, [role=menubar] [role=menuitem]`),
      inLayer: above.some((layer) => holds(layer, element)),
      refusesForm: isField(element) && element.willValidate && !element.validity.valid,
      disabled: isDisabled(element) || (isVisible(element) && isAriaHidden(element)),
    };
  });
}

/** Selectors that a person might write for an element, the sturdiest first. @param {Element} element */
function selectorsFor(element) {
  const isHandMade = (/** @type {string} */ word) =>
    !/\d{3}|[a-z]\d+[a-z]|^(css|sc|jsx|jss|svelte|emotion)-|^[:_«]|-r?\d+$|active|hover|focus|selected|current/i.test(
      word,
    );
  const [tag, id] = [element.localName, element.getAttribute("id")];
  const classes = [...element.classList].filter(isHandMade).map((name) => `.${CSS.escape(name)}`);
  const attributes = ["name", "itemprop", "part", "action", "formaction", "href", "type"].flatMap((name) => {
    const value = element.getAttribute(name);
    return value && /^[\w/.#-]+$/.test(value) && isHandMade(value) ? `${tag}[${name}='${value}']` : [];
  });
  return [
    ...(id && isHandMade(id) ? [`#${CSS.escape(id)}`] : []),
    ...attributes,
    ...classes
      .reverse()
      .slice(0, 4)
      .map((name) => tag + name),
  ];
}

/** The element and its ancestors, nearest first, each with what it could be called. @param {number} id */
function surroundings(id) {
  const levels = lineage(elementOf(id))
    .filter((level) => !level.matches("html, body"))
    .slice(0, 14);
  return levels.map((level) => ({
    tag: level.localName,
    role: roleOf(level),
    name: shortened(nameOf(level), 80),
    selectors: selectorsFor(level),
    pieces: piecesOf(level),
    labels: [...level.querySelectorAll(`label, ${HEADINGS}`)]
      .slice(0, 3)
      .map(textOf)
      .filter((text) => text && text.length <= 40),
  }));
}

/** Whether one of two elements holds the other, so that a click on the inner is a click on both. @param {number} a @param {number} b */
const areNested = (a, b) => holds(elementOf(a), elementOf(b)) || holds(elementOf(b), elementOf(a));
