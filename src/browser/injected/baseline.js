// What a baseline keeps of an element, and the hashes that tell whether its page has changed.

const MAX_NAME_LENGTH = 80;

/** The elements whose words belong to a page's design, and not to its data. */
const LABELS = "button, label, legend, summary, th, dt, nav a, [role=tab], [role^=menuitem]";

const FNV_PRIME = 16777619;

/** A hash keeps only half of its bits, which is too little to confirm a guess at a secret. */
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

  return { stamp, element: describe(element), version: pageVersion() };
}

/** Returns a hash of the page's structure, and one that also changes with what the page shows. */
function pageVersion() {
  const parts = unique(descendants(document).map(structureOf)).sort();
  const structure = shortHash(parts.join("\n"));

  const checked = descendants(document).filter((element) => element.matches(":checked"));
  return { structure, content: shortHash(`${structure} ${checked.map(idOf)} ${wholeText()}`) };
}

/**
 * Returns what an element adds to the page's structure. Numbers are left out, and a page counts
 * each result once, so a longer list or another day's data is the same structure.
 * @param {Element} element
 */
function structureOf(element) {
  const parts = [element.localName, ...["class", "role", "name"].map((name) => element.getAttribute(name))];
  if (element.matches(CONTROLS)) parts.push(String(element.checkVisibility()));
  if (element.matches(LABELS)) parts.push(element.textContent.slice(0, MAX_NAME_LENGTH));
  return parts.join(" ").replace(/\d/g, "");
}

/**
 * Returns a short hash that changes with the page's markup and visible text, with which element
 * this is, and with where it lies.
 * @param {Element} element
 * @returns {string | null} Null for a page with shadow roots, because its markup leaves them out.
 */
function stampOf(element) {
  const allElements = descendants(document);
  if (!document.body || allElements.some(shadowRootOf)) return null;

  const form = ownerForm(element);
  const formId = form ? idOf(form) : "";
  const identity = [allElements.indexOf(element), formId, ...positionOnPage(element)].join(",");
  return shortHash(`${identity} ${location.pathname} ${document.documentElement.outerHTML} ${document.body.innerText}`);
}

/** @param {string} text */
function shortHash(text) {
  let hash = 0;
  for (let index = 0; index < text.length; index++) hash = Math.imul(hash ^ text.charCodeAt(index), FNV_PRIME);
  return `${text.length}-${hash >>> DROPPED_HASH_BITS}`;
}
