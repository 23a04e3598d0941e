// Styles, boxes, and whether an element is visible.

/** @type {(element: Element) => CSSStyleDeclaration} */
const styleOf = memoize((element) => getComputedStyle(element));

/** @param {DOMRect} box */
function hasArea(box) {
  return box.width > 0 && box.height > 0;
}

/** @param {Element} element */
function hasOwnBox(element) {
  return hasArea(element.getBoundingClientRect());
}

/** @param {Node} node */
function boxOfContents(node) {
  const range = document.createRange();
  range.selectNodeContents(node);
  return range.getBoundingClientRect();
}

/**
 * Returns the element's own box, or the box around its contents if its own has no area.
 * @param {Element} element
 */
function boxOf(element) {
  const box = element.getBoundingClientRect();
  return hasArea(box) ? box : boxOfContents(element);
}

/**
 * Returns the left, top, width and height of an element on the page, whatever the scroll position.
 * @param {Element} element
 */
function positionOnPage(element) {
  const box = boxOf(element);
  return [box.x + scrollX, box.y + scrollY, box.width, box.height];
}

/**
 * Returns whether the element takes up space on the page. A transparent element counts, because
 * styled checkboxes are built that way.
 * @type {(element: Element) => boolean}
 */
const isVisible = memoize((element) => {
  if (!element.checkVisibility({ visibilityProperty: true })) {
    // `display: contents` fails that check, although the children may well be rendered.
    const style = styleOf(element);
    return style.display === "contents" && style.visibility === "visible" && hasVisibleChild(element);
  }

  if (hasOwnBox(element)) return true;
  if (element.matches("[type=checkbox], [type=radio]")) return labelsOf(element).some(hasOwnBox);
  return styleOf(element).overflow === "visible" && hasVisibleChild(element);
});

/** @param {Element} element */
function hasVisibleChild(element) {
  for (const child of renderedChildren(element)) {
    const isChildVisible = child instanceof Element ? isVisible(child) : hasArea(boxOfContents(child));
    if (isChildVisible) return true;
  }
  return false;
}

/** @param {Element} element */
function isVisibleFrame(element) {
  return isFrame(element) && isVisible(element);
}

/**
 * Returns the dialog or banner that an element is part of, or else the element itself.
 * @param {Element} element
 */
function overlayOf(element) {
  return closest(element, DIALOGS) ?? selfAndAncestors(element).findLast(isFixedOrSticky) ?? element;
}

/** @param {Element} element */
function isFixedOrSticky(element) {
  return ["fixed", "sticky"].includes(styleOf(element).position);
}
