// Roles and names. They come from the browser's accessibility tree, and this file fills its gaps.

/**
 * Chromium has roles of its own for these tags, and for any table that it takes to be layout.
 * @type {Record<string, string>}
 */
const FALLBACK_ROLES = {
  table: "table",
  tr: "row",
  td: "cell",
  th: "columnheader",
  summary: "button",
  input: "textbox",
};

/**
 * The tags that can have each common role without declaring it.
 * @type {Map<string, string[]>}
 */
const TAGS_BY_ROLE = new Map([
  ["button", ["button", "input", "summary", "select"]],
  ["checkbox", ["input"]],
  ["combobox", ["input", "select", "button"]],
  ["heading", ["h1", "h2", "h3", "h4", "h5", "h6"]],
  ["link", ["a", "area"]],
  ["radio", ["input"]],
  ["searchbox", ["input"]],
  ["textbox", ["input", "textarea"]],
]);

/**
 * What Rust has read for us, in a browser that does not offer roles and names to scripts.
 * @type {WeakMap<Element, { role: string, name: string }>}
 */
const providedRoles = new WeakMap();

/**
 * Stores roles and names from Rust.
 * @param {[string, string][]} rolesAndNames One pair for each of `nodes`.
 * @param {Node[]} nodes
 */
function provideRoles(rolesAndNames, ...nodes) {
  for (const [index, node] of nodes.entries()) {
    const [role, name] = rolesAndNames[index];
    if (node instanceof Element) providedRoles.set(node, { role, name });
  }
}

/**
 * Returns the element's ARIA role, or `generic` if it has none.
 * @type {(element: Element) => string}
 */
const roleOf = memoize((element) => {
  const computed = element.computedRole ?? providedRoles.get(element)?.role ?? "";
  if (computed === "image") return "img";
  if (computed && computed !== "generic") return computed;

  const declared = element.getAttribute("role")?.trim().split(" ")[0];
  if (declared) return declared;
  return FALLBACK_ROLES[element.localName] ?? "generic";
});

/**
 * Returns whether the element has this role. Asking the browser is slow, so the markup comes first.
 * @param {Element} element
 * @param {string} role
 */
function hasRole(element, role) {
  // A form's field that is named `localName` would take the place of that property.
  const tag = String(element.localName);
  const isOtherTag = TAGS_BY_ROLE.get(role)?.includes(tag) === false;

  // A custom element can give itself a role that no attribute shows.
  const mayHaveAnyRole = tag.includes("-") || element.hasAttribute("role") || element.hasAttribute("contenteditable");
  if (isOtherTag && !mayHaveAnyRole) return false;

  return roleOf(element) === role;
}

/**
 * Returns the element's accessible name.
 * @type {(element: Element) => string}
 */
const nameOf = memoize((element) => {
  if (element.matches(FILE_INPUTS)) return labelTexts(element)[0] ?? "";

  const name = cleanText(element.computedName ?? providedRoles.get(element)?.name ?? "");
  if (name) return name;
  return roleOf(element) === "row" ? textOf(element) : "";
});

/** @param {Element} element */
function canHaveLabel(element) {
  return element.matches("input, select, textarea, [aria-label], [aria-labelledby]");
}

/**
 * Returns the texts that label an element: `aria-labelledby`, `aria-label`, and each `<label>`.
 * @param {Element} element
 */
function labelTexts(element) {
  const labelledBy = referencedBy(element, "aria-labelledby").map(textEvenIfHidden).join(" ");
  const ariaLabel = element.getAttribute("aria-label") ?? "";
  const labels = labelsOf(element).map(textEvenIfHidden);
  return [labelledBy, ariaLabel, ...labels].map(cleanText).filter(Boolean);
}

/**
 * Returns whether the element is a control, or is styled like something to click.
 * @param {Element} element
 */
function isControl(element) {
  if (element.matches(CONTROLS)) return true;
  if (!hasPointerCursor(element) || element.matches("label")) return false;

  // The cursor is inherited, so only the outermost element that has it counts.
  const parent = parentOf(element);
  return !parent || !hasPointerCursor(parent);
}

/** @param {Element} element */
function hasPointerCursor(element) {
  return styleOf(element).cursor === "pointer";
}
