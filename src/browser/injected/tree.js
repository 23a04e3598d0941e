// Walks the page as it is rendered, which is through shadow roots and slots.

const NEVER_RENDERED = "head, script, style, noscript, template";

/** The element in which we draw on a page for a picture. It is no part of the page. */
const TAG_CONTAINER = "skillkeeper-tags";

/**
 * The closed shadow roots that Rust has found, by their hosts.
 * @type {WeakMap<Element, ShadowRoot>}
 */
const closedRoots = new WeakMap();

/**
 * Remembers the shadow root of each node. No script can find a closed one by itself.
 * @param {Node[]} nodes
 */
function provideClosedRoots(...nodes) {
  for (const root of nodes.map((node) => node.getRootNode())) {
    if (root instanceof ShadowRoot && root.host.localName !== TAG_CONTAINER) closedRoots.set(root.host, root);
  }
}

/** @param {Element} element */
function shadowRootOf(element) {
  return element.shadowRoot ?? closedRoots.get(element);
}

/**
 * Returns the slot in which an element is rendered. `assignedSlot` hides those of a closed root.
 * @param {Element} element
 */
function slotOf(element) {
  const root = element.parentElement && closedRoots.get(element.parentElement);
  if (!root) return element.assignedSlot;
  return [...root.querySelectorAll("slot")].find((slot) => slot.assignedElements().includes(element));
}

/**
 * Returns the nodes that are rendered as children of `node`.
 * @param {Node} node
 * @returns {Node[]}
 */
function renderedChildren(node) {
  if (node instanceof HTMLSlotElement) {
    const assigned = node.assignedNodes();
    if (assigned.length > 0) return assigned;
  }

  const parent = (node instanceof Element && shadowRootOf(node)) || node;
  const children = [];
  for (let child = parent.firstChild; child; child = child.nextSibling) children.push(child);
  return children;
}

/** @param {Node} node */
function childElements(node) {
  return renderedChildren(node).filter((child) => child instanceof Element);
}

/**
 * Returns the element in which `element` is rendered.
 * @param {Element} element
 * @returns {Element | null}
 */
function parentOf(element) {
  const parent = slotOf(element) ?? element.parentNode;
  if (parent instanceof ShadowRoot) return parent.host;
  return parent instanceof Element ? parent : null;
}

/**
 * Returns the element and its ancestors, nearest first.
 * @param {Element} element
 */
function selfAndAncestors(element) {
  const elements = [element];
  for (let parent = parentOf(element); parent; parent = parentOf(parent)) elements.push(parent);
  return elements;
}

/**
 * Works like `Element.closest`, but crosses shadow roots.
 * @param {Element} element
 * @param {string} selector
 */
function closest(element, selector) {
  return selfAndAncestors(element).find((ancestor) => ancestor.matches(selector));
}

/**
 * Returns whether `inner` is `outer` or is rendered inside it.
 * @param {Element} outer
 * @param {Element} inner
 */
function contains(outer, inner) {
  return selfAndAncestors(inner).includes(outer);
}

/**
 * Returns the elements under `root` in the order of the page.
 * @type {(root: Node) => Element[]}
 */
const descendants = memoize((root) => queryDescendants(root) ?? walkDescendants(root));

/**
 * Lists descendants with the browser's own query, which is far quicker than a walk in JavaScript.
 * @param {Node} root
 * @returns {Element[] | null} Null if a shadow root is involved, as the query cannot cross one.
 */
function queryDescendants(root) {
  const isPlainElement = root instanceof Element && !shadowRootOf(root) && root.getRootNode() === document;
  if (root !== document && !isPlainElement) return null;

  const selector = `:not(${NEVER_RENDERED}, :is(${NEVER_RENDERED}) *)`;
  const matches = /** @type {ParentNode} */ (root).querySelectorAll(selector);
  const elements = [];
  for (let index = 0; index < matches.length; index++) {
    const element = matches[index];
    if (shadowRootOf(element)) return null;
    elements.push(element);
  }
  return elements;
}

/** @param {Node} root */
function walkDescendants(root) {
  const elements = [];
  const stack = childElements(root).reverse();
  for (let element = stack.pop(); element; element = stack.pop()) {
    if (element.matches(NEVER_RENDERED)) continue;
    elements.push(element);
    for (const child of childElements(element).reverse()) stack.push(child);
  }
  return elements;
}

/**
 * Returns those of `elements` that contain none of the others.
 * @param {Element[]} elements
 */
function innermost(elements) {
  const ancestors = new Set(elements.flatMap((element) => selfAndAncestors(element).slice(1)));
  return elements.filter((element) => !ancestors.has(element));
}

/**
 * Returns the elements whose ids are listed in an attribute such as `aria-controls`.
 * @param {Element} element
 * @param {string} attribute
 */
function referencedBy(element, attribute) {
  const root = /** @type {Document | ShadowRoot} */ (element.getRootNode());
  const ids = element.getAttribute(attribute)?.split(/\s+/) ?? [];
  return ids.map((id) => root.getElementById(id)).filter((referenced) => referenced !== null);
}

/**
 * Returns `items` without duplicates, each where it first appears.
 * @template T
 * @param {T[]} items
 */
function unique(items) {
  return [...new Set(items)];
}
