// The numbers by which Rust refers to elements. Having a number does not keep an element alive.

/** @type {WeakMap<Element, number>} */
const idsByElement = new WeakMap();

/** @type {WeakRef<Element>[]} */
const elementsById = [];

/**
 * Returns the element's id, and assigns one if it has none yet.
 * @param {Element} element
 */
function idOf(element) {
  let id = idsByElement.get(element);
  if (id === undefined) {
    id = elementsById.length;
    elementsById.push(new WeakRef(element));
    idsByElement.set(element, id);
  }
  return id;
}

/**
 * Returns the element with this id.
 * @param {number} id
 * @throws {ReferenceError} If the element has left the page. Rust takes that as "look again".
 */
function elementOf(id) {
  const element = elementsById[id]?.deref();
  if (!element?.isConnected) throw new ReferenceError("gone");
  return element;
}
