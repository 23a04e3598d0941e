// Lists every control and text of the page, for a baseline to keep and a repair to choose from.

const MAX_SURVEYED = 3000;

/** How many elements on each side of a step's own are kept, however large the page is. */
const NEIGHBOURHOOD_SIZE = 300;

/** An element that is known only by its class is surveyed if its text is no longer than this. */
const MAX_STYLED_TEXT_LENGTH = 200;

// On a page with too many elements, those with the highest total of these scores are kept.
const HINT_SCORE = 2;
const CONTROL_SCORE = 1;
const FIELD_OR_BUTTON_SCORE = 2;

/** How many hidden openers, as in nested menus, are followed in search of a visible one. */
const MAX_OPENER_DEPTH = 3;

/** Elements that a locator could name even if they have no text. */
const IDENTIFIABLE_ELEMENTS = `[id], [role], [title], [aria-label], [data-testid], img, svg, ${CELLS}, ${ROWS}, li`;

const OPENERS = `summary:not(details[open] > *), [popovertarget], [aria-expanded=false], [role=menubar] [role=menuitem],
  [aria-haspopup]:not([aria-haspopup=false], [aria-expanded=true]),
  [role=tab]:not([aria-selected=true])`;

/** The attributes in which a control lists the ids of what it opens. */
const OPENER_ID_ATTRIBUTES = ["aria-controls", "aria-owns", "popovertarget", "commandfor"];

/** The attributes in which a control may name what it opens, as in `#menu`. */
const OPENER_FRAGMENT_ATTRIBUTES = /^(href|data-.*target)$/;

const SELECTED = ":checked, [aria-checked=true], [aria-selected=true], [aria-pressed=true]";

/**
 * Returns every control and text, including hidden ones.
 * @param {string[]} hints On a huge page, elements that show one of these words are preferred.
 * @param {number | null} wantedId An element that is listed in any case, with those around it.
 */
function survey(hints, wantedId) {
  const wanted = wantedId === null ? null : elementOf(wantedId);
  let elements = descendants(document).filter((element) => element === wanted || isWorthSurveying(element));
  if (elements.length > MAX_SURVEYED) elements = keepMostRelevant(elements, hints, wanted);

  const overlays = currentOverlays();
  return elements.map((element) => {
    const opener = isVisible(element) ? undefined : openerOf(element, 0);
    return {
      id: idOf(element),
      element: describe(element),
      openerId: opener ? idOf(opener) : null,
      isOpener: element.matches(OPENERS),
      inOverlay: overlays.some((overlay) => contains(overlay, element)),
      blocksForm: isField(element) && element.willValidate && !element.validity.valid,
      isDisabled: isDisabled(element) || (isVisible(element) && isAriaHidden(element)),
      isSelected: element.matches(SELECTED),
    };
  });
}

/** @param {Element} element */
function isWorthSurveying(element) {
  if (element.matches("html, body, option, optgroup, svg *, br")) return false;
  if (!isVisible(element)) return element.matches(CONTROLS) || hasOwnText(element);
  if (isControl(element) || hasOwnText(element) || element.matches(IDENTIFIABLE_ELEMENTS)) return true;
  return element.hasAttribute("class") && textOf(element).length <= MAX_STYLED_TEXT_LENGTH;
}

/**
 * Keeps as many of the most relevant elements as a survey may hold, in their original order.
 * @param {Element[]} elements
 * @param {string[]} hints
 * @param {Element | null} wanted
 */
function keepMostRelevant(elements, hints, wanted) {
  const wantedIndex = wanted ? elements.indexOf(wanted) : -Infinity;
  const ranked = elements.map((element, index) => {
    const isNearWanted = Math.abs(index - wantedIndex) <= NEIGHBOURHOOD_SIZE;
    return { element, score: isNearWanted ? Number.MAX_SAFE_INTEGER : relevanceOf(element, hints) };
  });
  ranked.sort((first, second) => second.score - first.score);

  const kept = new Set(ranked.slice(0, MAX_SURVEYED).map(({ element }) => element));
  return elements.filter((element) => kept.has(element));
}

/**
 * @param {Element} element
 * @param {string[]} hints
 */
function relevanceOf(element, hints) {
  const attributeValues = [...element.attributes].map(({ value }) => value).join(" ");
  const recordText = truncate(textOf(recordOf(element) ?? element), MAX_RECORD_LENGTH);
  const text = `${attributeValues} ${recordText}`.toLowerCase();

  let score = HINT_SCORE * hints.filter((hint) => text.includes(hint)).length;
  if (element.matches(CONTROLS)) score += CONTROL_SCORE;
  if (isField(element) || element.matches("button")) score += FIELD_OR_BUTTON_SCORE;
  return score;
}

/** Returns what lies over the page: any dialog, and the last thing that blocked an action. */
function currentOverlays() {
  const overlays = descendants(document).filter(
    (element) => element.matches(`:modal, ${DIALOGS}`) && isVisible(element),
  );
  if (!lastCover?.isConnected) return overlays;

  const cover = overlayOf(lastCover);
  overlays.push(cover);

  // An empty cover is often a backdrop, and its dialog is then one of its siblings.
  if (!textOf(cover)) {
    for (const sibling of [cover.previousElementSibling, cover.nextElementSibling]) {
      if (sibling && styleOf(sibling).position !== "static") overlays.push(sibling);
    }
  }
  return overlays;
}

/**
 * Returns the visible control that would show a hidden element, or show the next step towards it.
 * @param {Element} element
 * @param {number} depth How many hidden openers have been followed to get here.
 * @returns {Element | undefined}
 */
function openerOf(element, depth) {
  const opener = directOpenerOf(element);
  if (!opener) return undefined;
  if (isVisible(opener)) return opener;
  return depth < MAX_OPENER_DEPTH ? openerOf(opener, depth + 1) : undefined;
}

/**
 * Returns the control that would show a hidden element. That control may be hidden too.
 * @param {Element} element
 */
function directOpenerOf(element) {
  const hiddenLevels = selfAndAncestors(element).filter((level) => !isVisible(level));
  for (const level of hiddenLevels) {
    const declared = declaredOpeners(document).get(level);
    if (declared) return declared;
  }

  const summary = closest(element, "details:not([open])")?.querySelector("summary");
  if (summary) return summary;

  // Without any markup, a menu's opener usually comes just before it.
  const previous = hiddenLevels.at(-1)?.previousElementSibling;
  if (!previous) return undefined;

  const control = [previous, ...descendants(previous)].findLast(isControl);
  if (control) return control;
  return textOf(previous).length <= MAX_LABEL_LENGTH ? previous : undefined;
}

/**
 * Returns, for each panel that the markup ties to a control, that control.
 * @type {(root: Document) => Map<Element, Element>}
 */
const declaredOpeners = memoize((root) => {
  const openers = new Map();
  for (const element of descendants(root)) {
    for (const attribute of OPENER_ID_ATTRIBUTES) {
      for (const panel of referencedBy(element, attribute)) openers.set(panel, element);
    }

    // A link to a fragment is a weaker sign, so it never replaces another opener.
    for (const { name, value } of element.attributes) {
      if (!OPENER_FRAGMENT_ATTRIBUTES.test(name) || !value.startsWith("#")) continue;
      const panel = root.getElementById(value.slice(1));
      if (panel && !openers.has(panel)) openers.set(panel, element);
    }

    if (element.matches("[role=tabpanel], [role=menu]")) {
      for (const label of referencedBy(element, "aria-labelledby")) openers.set(element, label);
    }
  }
  return openers;
});
