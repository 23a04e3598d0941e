// What a baseline keeps of an element: its fingerprint, its neighbours, and a stamp of the page.

/** How many elements before and after an element are searched for neighbours. */
const NEIGHBOURHOOD_SIZE = 1500;

const MAX_NEIGHBOUR_CONTROLS = 150;
const MAX_NEIGHBOUR_CAPTIONS = 80;
const MAX_NAME_LENGTH = 80;

// An element's group is the outermost of its nearest few levels that is still small.
const MAX_GROUP_LEVELS = 4;
const MAX_GROUP_SIZE = 120;

const FNV_PRIME = 16777619;

/** A stamp keeps only half of its hash, which is too little to confirm a guess at a secret. */
const DROPPED_HASH_BITS = 16;

/**
 * Returns what a baseline keeps of an element, or null if nothing has changed since `knownStamp`.
 * @param {number} id
 * @param {string | null} knownStamp
 */
function observe(id, knownStamp) {
  const element = elementOf(id);
  const stamp = stampOf(element);
  if (stamp && stamp === knownStamp) return null;

  return { stamp, element: describe(element), company: neighboursOf(element) };
}

/**
 * Returns what else is on the page. After a redesign, none of these is what the element became.
 * @param {Element} element
 */
function neighboursOf(element) {
  const allElements = descendants(document);
  const index = allElements.indexOf(element);
  const nearby = allElements.slice(Math.max(0, index - NEIGHBOURHOOD_SIZE), index + NEIGHBOURHOOD_SIZE);

  const relatives = new Set([...selfAndAncestors(element), ...descendants(element)]);
  const neighbours = nearby.filter((other) => !relatives.has(other));
  const controls = neighbours.filter((other) => other.matches(CONTROLS) && isVisible(other));

  return {
    controls: controls.slice(0, MAX_NEIGHBOUR_CONTROLS).map(describeNeighbour),
    captions: element.matches(CONTROLS) ? [] : neighbourCaptions(element, neighbours),
  };
}

/** @param {Element} control */
function describeNeighbour(control) {
  return {
    role: roleOf(control),
    name: truncate(nameOf(control), MAX_NAME_LENGTH),
    href: control.matches("a[href]") ? withoutOwnOrigin(control.getAttribute("href") ?? "") : null,
  };
}

/**
 * Returns the headers among the neighbours, and the captions of the values in the element's group.
 * @param {Element} element
 * @param {Element[]} neighbours
 */
function neighbourCaptions(element, neighbours) {
  const headers = neighbours.filter((other) => other.matches("dt, th, [role=columnheader]") && isVisible(other));

  const levels = selfAndAncestors(element).slice(0, MAX_GROUP_LEVELS);
  const group = levels.findLast((level) => descendants(level).length <= MAX_GROUP_SIZE) ?? element;
  const values = descendants(group).filter((other) => hasOwnText(other) && neighbours.includes(other));

  const captions = [...headers.map(headerText), ...values.map(captionOf)];
  return unique(captions).filter(Boolean).slice(0, MAX_NEIGHBOUR_CAPTIONS);
}

/**
 * Returns a short hash that changes with the page's markup and visible text, with which element
 * this is, and with where it lies.
 * @param {Element} element
 * @returns {string | null} Null for a page with shadow roots, because its markup leaves them out.
 */
function stampOf(element) {
  const allElements = descendants(document);
  if (!document.body || allElements.some((other) => other.shadowRoot)) return null;

  const form = ownerForm(element);
  const formId = form ? idOf(form) : "";
  const identity = [allElements.indexOf(element), formId, ...positionOnPage(element)].join(",");
  const text = `${identity} ${location.pathname} ${document.documentElement.outerHTML} ${document.body.innerText}`;

  let hash = 0;
  for (let index = 0; index < text.length; index++) hash = Math.imul(hash ^ text.charCodeAt(index), FNV_PRIME);
  return `${text.length}-${hash >>> DROPPED_HASH_BITS}`;
}
