// The filters that narrow a locator's matches by the text in or around them.

// Neighbours are often equally close on either side of a text. These penalties, in pixels, break
// the tie as a reader would: by the line, by the group, and by the side on which a label belongs.
const OTHER_LINE_PENALTY = 24;
const PENALTY_PER_LEVEL = 4;
const WRONG_SIDE_PENALTY = 8;

/** The gap hardly counts on one line of the same row or list item, however wide that is. */
const SAME_ROW_WEIGHT = 0.01;

/** Distances that differ by less than this many pixels are a tie. */
const TIE_TOLERANCE = 0.5;

/** Controls with these roles come before their label. All others come after it. */
const ROLES_BEFORE_LABEL = ["checkbox", "radio", "switch"];

/**
 * Returns the matches that pass a filter.
 * @param {QueryFilter} filter
 * @param {Element[]} matches
 * @param {Element[]} candidates Every element inside the scopes of the search.
 */
function applyFilter({ kind, words }, matches, candidates) {
  switch (kind) {
    case "has":
      return keepContainingText(matches, words);
    case "holds":
      return keepHoldingWholeText(matches, words);
    case "under":
      return keepUnderHeader(matches, words);
    case "near":
      return keepNearest(matches, findAnchors(words, candidates));
  }
}

/**
 * @param {Element[]} matches
 * @param {QueryText} query
 */
function keepContainingText(matches, query) {
  const matcher = substringMatcher(query);
  return matches.filter((match) => matcher(textOf(match), match));
}

/**
 * Keeps the matches in which the query is the whole text of some element.
 * @param {Element[]} matches
 * @param {QueryText} query
 */
function keepHoldingWholeText(matches, query) {
  const matcher = wholeTextMatcher(query);
  return matches.filter((match) => [match, ...descendants(match)].some((part) => matcher(textOf(part), part)));
}

/**
 * Keeps the matches that are in the column with this header.
 * @param {Element[]} matches
 * @param {QueryText} query
 */
function keepUnderHeader(matches, query) {
  const matcher = wholeTextMatcher(query);
  return matches.filter((match) => headersAbove(match).some((header) => matcher(headerText(header), header)));
}

/**
 * Returns the elements that show the text of a `near` filter. Those inside the scopes are
 * preferred, and then those whose whole text it is.
 * @param {QueryText} query
 * @param {Element[]} candidates
 */
function findAnchors(query, candidates) {
  for (const elements of [candidates, descendants(document)]) {
    for (const matcher of [wholeTextMatcher(query), substringMatcher(query)]) {
      const anchors = findByText(elements, matcher);
      if (anchors.length > 0) return anchors;
    }
  }
  return [];
}

/**
 * Keeps the match that is nearest to any anchor, and those that tie with it.
 * @param {Element[]} matches
 * @param {Element[]} anchors
 */
function keepNearest(matches, anchors) {
  const distances = matches.map((match) => distanceToNearest(anchors, match));

  let shortest = Infinity;
  for (const distance of distances) shortest = Math.min(shortest, distance);

  return matches.filter((_, index) => distances[index] < shortest + TIE_TOLERANCE);
}

/**
 * @param {Element[]} anchors
 * @param {Element} element
 */
function distanceToNearest(anchors, element) {
  let shortest = Infinity;
  for (const anchor of anchors) {
    if (anchor !== element) shortest = Math.min(shortest, readingDistance(anchor, element));
  }
  return shortest;
}

/**
 * Returns the gap in pixels between a text and an element, with the penalties added.
 * @param {Element} anchor
 * @param {Element} element
 */
function readingDistance(anchor, element) {
  const anchorBox = boxOf(anchor);
  const elementBox = boxOf(element);
  const isSameLine = areOnSameLine(anchorBox, elementBox);

  const row = closest(anchor, `${ROWS}, li`);
  const isSameRow = isSameLine && row && contains(row, element);
  let distance = gapBetween(anchorBox, elementBox) * (isSameRow ? SAME_ROW_WEIGHT : 1);

  if (!isSameLine) distance += OTHER_LINE_PENALTY;

  const levelsToCommonAncestor = selfAndAncestors(anchor).findIndex((ancestor) => contains(ancestor, element));
  distance += PENALTY_PER_LEVEL * levelsToCommonAncestor;

  const isRightToLeft = styleOf(selfAndAncestors(anchor)[Math.max(levelsToCommonAncestor, 0)]).direction === "rtl";
  const comesFirstInLine = isRightToLeft ? elementBox.right > anchorBox.right : elementBox.left < anchorBox.left;
  const comesFirst = isSameLine ? comesFirstInLine : elementBox.top < anchorBox.top;
  const shouldComeFirst = ROLES_BEFORE_LABEL.includes(roleOf(element));
  if (comesFirst !== shouldComeFirst) distance += WRONG_SIDE_PENALTY;

  return distance;
}

/**
 * @param {DOMRect} first
 * @param {DOMRect} second
 */
function gapBetween(first, second) {
  const horizontal = Math.max(0, first.left - second.right, second.left - first.right);
  const vertical = Math.max(0, first.top - second.bottom, second.top - first.bottom);
  return Math.hypot(horizontal, vertical);
}

/**
 * Returns whether two boxes share more than half the height of the shorter one.
 * @param {DOMRect} first
 * @param {DOMRect} second
 */
function areOnSameLine(first, second) {
  const overlap = Math.min(first.bottom, second.bottom) - Math.max(first.top, second.top);
  return overlap > Math.min(first.height, second.height) / 2;
}
