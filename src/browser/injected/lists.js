// Lists that are not all on the page at once: those that draw only the rows in view, and those with pages.

/** How many levels up from a match the element that reserves the list's room may be. */
const MAX_LIST_LEVELS = 8;

/** How much of its height a list is scrolled at a time. The rest overlaps, for rows at the edges. */
const SCROLL_FRACTION = 0.8;

/** The attributes in which a row says where in its list it is. */
const ROW_NUMBERS = ["aria-rowindex", "aria-posinset", "data-index", "data-item-index", "row-index"];

/** Texts such as "Page 2", "2 of 9" and "11–20". */
const PAGE_COUNTERS = /page \d+|\d+ ?(of|\/|–|-|to) ?\d+/gi;

/**
 * A page that writes the same text into a row again makes a new text node.
 * @type {WeakMap<Node, number>}
 */
const textNodeNumbers = new WeakMap();
let textNodeCount = 0;

const NEXT_PAGE_WORDS = /^(next( page)?|go to next page|older( \w+)?|(load|show|view) more( \w+)?|more results)$/i;
const NEXT_PAGE_SIGNS = /^[›>→❯»]$/;
const SECOND_PAGE_URL = /[?&/](page|p|pg)[=/]2(\D|$)/i;

/**
 * Returns the element that scrolls the list of a match, if that list draws only the rows in view.
 * @param {number} id
 */
function virtualListAround(id) {
  const element = elementOf(id);
  const scroller = scrollersAround(element).find((level) => level.scrollHeight > level.clientHeight + 1);
  if (!scroller) return null;

  const levels = selfAndAncestors(element).slice(1, MAX_LIST_LEVELS);
  const inScroller = levels.filter((level) => contains(scroller, level));
  const isVirtual = inScroller.some((level) => reservesRoom(level, scroller)) || lacksRows(closest(element, TABLES));
  return isVirtual ? idOf(scroller) : null;
}

/** Returns the elements that scroll the page's virtual lists. */
function virtualLists() {
  const holders = descendants(document).filter((element) => element.matches(`${TABLES}, [style*=px]`));
  const rows = holders.flatMap((holder) => {
    const mayBeList = lacksRows(holder) || holder.clientHeight > innerHeight / 2;
    const around = childElements(holder).length > 0 ? holder : parentOf(holder);
    return mayBeList && around ? (descendants(around).findLast(hasOwnText) ?? []) : [];
  });
  return unique(rows.flatMap((row) => virtualListAround(idOf(row)) ?? []));
}

/**
 * Returns whether a script has given an element, or an empty child of it, far more room than its
 * content takes.
 * @param {Element} element
 * @param {Element} scroller
 */
function reservesRoom(element, scroller) {
  const isSized = (/** @type {Element} */ part) =>
    /(height|padding-(top|bottom)): *[\d.e+]+px/.test(part.getAttribute("style") ?? "");
  const children = childElements(element);
  const drawn = children.filter((child) => textOf(child) !== "" || child.querySelector("img"));
  const spacers = children.filter((child) => !drawn.includes(child));
  const sized = [element, ...spacers, ...spacers.flatMap(childElements)].some(isSized);
  if (!sized || drawn.length === 0) return false;

  const boxes = drawn.map(boxOf);
  const drawnHeight = Math.max(...boxes.map((box) => box.bottom)) - Math.min(...boxes.map((box) => box.top));
  return element.scrollHeight - drawnHeight > scroller.clientHeight / 2 && element.scrollHeight > scroller.clientHeight;
}

/**
 * Returns whether a grid says that it has more rows than it has drawn.
 * @param {Element | undefined} grid
 */
function lacksRows(grid) {
  const declared = Number(grid?.getAttribute("aria-rowcount"));
  return grid !== undefined && declared > 0 && declared > drawnRowsOf(grid).length;
}

/**
 * Returns a number for each row that a grid has drawn. A row with pinned columns is several elements.
 * @param {Element} grid
 */
function drawnRowsOf(grid) {
  return unique(rowsOf(grid).map((row) => Number(row.getAttribute("aria-rowindex")) || -idOf(row)));
}

/**
 * Returns how many rows the grid around a match says that it has, and which of them it has drawn.
 * @param {number} id
 */
function gridRows(id) {
  const grid = closest(elementOf(id), TABLES);
  const declared = Number(grid?.getAttribute("aria-rowcount"));
  if (!grid || !(declared > 0) || closest(elementOf(id), "thead, [role=columnheader]")) return null;
  return { declared, drawn: drawnRowsOf(grid) };
}

/**
 * Does the same for the grid that a scroller is in, or that is in it.
 * @param {number} id
 */
function gridRowsOfList(id) {
  const scroller = elementOf(id);
  const grid = closest(scroller, TABLES) ?? descendants(scroller).find((inner) => inner.matches("[aria-rowcount]"));
  return grid ? gridRows(idOf(grid)) : null;
}

/**
 * Returns where each match is in its list, as its row and its place in that row. That stays the same
 * when the row is drawn again.
 * @param {number[]} ids
 * @param {number} scrollerId
 */
function placesInList(ids, scrollerId) {
  const scroller = elementOf(scrollerId);
  const origin = scroller === document.scrollingElement ? 0 : scroller.getBoundingClientRect().top;
  const numbered = ROW_NUMBERS.map((name) => `[${name}]`).join(", ");

  return ids.map(elementOf).map((element) => {
    const box = boxOf(element);
    const row = closest(element, numbered);
    if (!row) return [Math.round(box.top - origin + scroller.scrollTop), Math.round(box.left)];

    const number = ROW_NUMBERS.map((name) => row.getAttribute(name)).find((value) => value !== null);
    return [Number.parseInt(number ?? "", 10) || 0, descendants(row).indexOf(element) + Math.round(box.left)];
  });
}

/**
 * Scrolls a list to `position`, or with null by one screen. Returns where it was, and whether it moved.
 * @param {number} id
 * @param {number | null} position
 */
async function scrollList(id, position) {
  const scroller = elementOf(id);
  const previous = scroller.scrollTop;
  scroller.scrollTo({ top: position ?? previous + scroller.clientHeight * SCROLL_FRACTION, behavior: "instant" });

  const hasMoved = scroller.scrollTop !== previous;
  if (hasMoved) {
    await nextAnimationFrame();
    await nextAnimationFrame();
  }
  return { previous, hasMoved };
}

/**
 * Returns whether a list has drawn text at the top and at the bottom of its view.
 * @param {number} id
 */
function hasDrawnItsView(id) {
  const scroller = elementOf(id);
  const isPage = scroller === document.scrollingElement;
  const view = isPage ? new DOMRect(0, 0, innerWidth, innerHeight) : scroller.getBoundingClientRect();

  const inner = descendants(scroller);
  if (inner.some(isLoadingSign)) return false;

  const boxes = inner.filter(hasOwnText).map(boxOf);
  const hasTextIn = (/** @type {number} */ top) =>
    boxes.some((box) => box.bottom > top && box.top < top + view.height / 3);
  return hasTextIn(view.top + view.height / 3) && hasTextIn(view.bottom - view.height / 3);
}

/**
 * Returns the text of the record around each match. It tells two pages apart whose values are the same.
 * @param {number[]} ids
 */
function recordTexts(ids) {
  return ids.map(elementOf).map((element) => textOf(recordOf(element) ?? element));
}

/**
 * Returns the signs of which page of a list shows, apart from the text of its rows.
 * @param {number} id The list's last match.
 */
function pagePosition(id) {
  const text = document.createTreeWalker(elementOf(id), NodeFilter.SHOW_TEXT).nextNode();
  if (text && !textNodeNumbers.has(text)) textNodeNumbers.set(text, ++textNodeCount);

  const current = descendants(document).filter((element) =>
    element.matches("[aria-current]:not([aria-current=false])"),
  );
  const counters = wholeText().match(PAGE_COUNTERS) ?? [];
  return JSON.stringify([location.href, text && textNodeNumbers.get(text), current.map(textOf), counters]);
}

/**
 * Returns an enabled control after a list's last match that looks as if it leads to its next page.
 * @param {number} id
 */
function nextPageControlAfter(id) {
  const last = elementOf(id);
  const elements = descendants(document);

  for (const element of elements.slice(elements.indexOf(recordOf(last) ?? last) + 1)) {
    if (contains(recordOf(last) ?? last, element) || !isVisible(element)) continue;

    // What follows another heading belongs to something else.
    if (element.matches(HEADINGS) && !closest(element, "nav")) return null;
    if (isControl(element) && !isSwitchedOff(element) && leadsToNextPage(element)) return idOf(element);
  }
  return null;
}

/** @param {Element} control */
function leadsToNextPage(control) {
  const name = nameOf(control) || textOf(control);
  const words = name.replace(/[^\p{L} ]/gu, "").trim();
  const isToSecondPage = SECOND_PAGE_URL.test(control.getAttribute("href") ?? "") && LETTER.test(name);
  return control.matches("[rel~=next]") || NEXT_PAGE_WORDS.test(words) || NEXT_PAGE_SIGNS.test(name) || isToSecondPage;
}

/**
 * Returns whether the control for a next page is disabled, in any of the ways that pagers say so.
 * @param {Element} control
 */
function isSwitchedOff(control) {
  const levels = selfAndAncestors(control).slice(0, 2);
  const hasDisabledClass = levels.some((level) => [...level.classList].some((name) => /(^|[-_])disabled$/i.test(name)));
  return isDisabled(control) || hasDisabledClass;
}
