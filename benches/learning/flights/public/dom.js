// Small helpers for the page scripts.

/**
 * @template {HTMLElement} [T=HTMLElement]
 * @param {string} selector
 * @param {ParentNode} [within]
 * @returns {T}
 */
export function find(selector, within = document) {
  const element = within.querySelector(selector);
  if (!element) {
    throw new Error(`The page has no ${selector}.`);
  }
  return /** @type {T} */ (element);
}

/**
 * A copy of a template's content.
 * @param {string} selector
 */
export function copyOf(selector) {
  const template = /** @type {HTMLTemplateElement} */ (find(selector));
  return document.importNode(template.content, true);
}

/**
 * The two inputs of a form's field: the one that people see, and the hidden one that is sent.
 * @param {HTMLElement} field
 */
export function inputsOf(field) {
  const [shown, sent] = field.querySelectorAll("input");
  return { shown, sent };
}
