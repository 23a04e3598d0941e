// The page as it is drawn: through open shadow roots and slots.

/** @type {WeakMap<Element, number>} */
const ids = new WeakMap();
/** @type {WeakRef<Element>[]} */
const numbered = [];

/** @param {Element} element */
function idOf(element) {
  if (!ids.has(element)) ids.set(element, numbered.push(new WeakRef(element)) - 1);
  return ids.get(element) ?? 0;
}

/** Throws once the element has left the page, which the caller takes as "look again". @param {number} id */
function elementOf(id) {
  const element = numbered[id]?.deref();
  if (!element?.isConnected) throw new ReferenceError("gone");
  return element;
}

/** @type {Map<unknown, unknown>[]} */
const memories = [];

/**
 * Remembers answers until the next call from outside, as the page cannot change within one.
 * @template K, V
 * @param {(key: K) => V} compute
 * @returns {(key: K) => V}
 */
function remembered(compute) {
  const memory = new Map();
  memories.push(memory);
  return (key) => {
    if (!memory.has(key)) memory.set(key, compute(key));
    return memory.get(key);
  };
}

/** @param {Node} node @returns {Node[]} */
function drawnChildren(node) {
  if (node instanceof HTMLSlotElement && node.assignedNodes().length) return node.assignedNodes();
  const children = [];
  const parent = (node instanceof Element && node.shadowRoot) || node;
  for (let child = parent.firstChild; child; child = child.nextSibling) children.push(child);
  return children;
}

/** @param {Node} node */
const childElements = (node) => drawnChildren(node).filter((child) => child instanceof Element);

/** @param {Element} element @returns {Element | null} */
function parentOf(element) {
  const parent = element.assignedSlot ?? element.parentNode;
  return parent instanceof ShadowRoot ? parent.host : parent instanceof Element ? parent : null;
}

/** The element and its ancestors, nearest first. @param {Element} element */
function lineage(element) {
  const line = [];
  for (let at = /** @type {Element | null} */ (element); at; at = parentOf(at)) line.push(at);
  return line;
}

/** @param {Element} element @param {string} selector */
const closest = (element, selector) => lineage(element).find((each) => each.matches(selector));

/** @param {Element} outer @param {Element} inner */
const holds = (outer, inner) => lineage(inner).includes(outer);

const UNDRAWN = "head, script, style, noscript, template";

/** The browser's own walk is far quicker, and serves wherever no shadow root is involved. @param {Node} root */
function plainDescendants(root) {
  const isPlain = root === document || (root instanceof Element && !root.shadowRoot && root.getRootNode() === document);
  if (!isPlain) return null;
  const all = /** @type {ParentNode} */ (root).querySelectorAll(`:not(${UNDRAWN}, :is(${UNDRAWN}) *)`);
  const found = [];
  for (let at = 0; at < all.length; at++) {
    if (all[at].shadowRoot) return null;
    found.push(all[at]);
  }
  return found;
}

/** In the order of the page. @type {(root: Node) => Element[]} */
const descendants = remembered((root) => {
  const plain = plainDescendants(root);
  if (plain) return plain;
  const found = [];
  const waiting = childElements(root).reverse();
  for (let element = waiting.pop(); element; element = waiting.pop()) {
    if (element.matches(UNDRAWN)) continue;
    found.push(element);
    for (const child of childElements(element).reverse()) waiting.push(child);
  }
  return found;
});

/** The elements that an attribute such as `aria-controls` names. @param {Element} element @param {string} attribute */
function referenced(element, attribute) {
  const root = /** @type {Document | ShadowRoot} */ (element.getRootNode());
  const names = element.getAttribute(attribute)?.split(/\s+/) ?? [];
  return names.flatMap((name) => root.getElementById(name) ?? []);
}

/** @type {(element: Element) => CSSStyleDeclaration} */
const styleOf = remembered((element) => getComputedStyle(element));

/** @param {Element} element @returns {element is Field} */
const isField = (element) => element.matches("input, select, textarea");

/** @param {Element} element */
const labelsOf = (element) => (isField(element) ? [...(element.labels ?? [])] : []);

/** @param {Node} node */
function boxOfContents(node) {
  const range = document.createRange();
  range.selectNodeContents(node);
  return range.getBoundingClientRect();
}

/** @param {DOMRect} box */
const hasArea = (box) => box.width > 0 && box.height > 0;

/** @param {Element} element */
function boxOf(element) {
  const box = element.getBoundingClientRect();
  return hasArea(box) ? box : boxOfContents(element);
}

/** A transparent element counts, as styled checkboxes are built that way. @type {(element: Element) => boolean} */
const isVisible = remembered((element) => {
  /** @param {Node} child */
  const shows = (child) => (child instanceof Element ? isVisible(child) : hasArea(boxOfContents(child)));
  if (!element.checkVisibility({ visibilityProperty: true })) {
    const { display, visibility } = styleOf(element);
    return display === "contents" && visibility === "visible" && drawnChildren(element).some(shows);
  }
  if (hasArea(element.getBoundingClientRect())) return true;
  if (element.matches("[type=checkbox], [type=radio]")) return labelsOf(element).some(hasOwnBox);
  return styleOf(element).overflow === "visible" && drawnChildren(element).some(shows);
});

/** @param {Element} element */
const hasOwnBox = (element) => hasArea(element.getBoundingClientRect());

/** @param {Element} element */
const isFrame = ({ localName }) => localName === "iframe" || localName === "frame";
