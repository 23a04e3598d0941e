// Roles and names. They come from the browser's accessibility tree; this file fills the gaps that it leaves.

/** For a browser that does not offer them to scripts. @type {WeakMap<Element, [string, string]>} */
const taught = new WeakMap();

/** @param {[string, string][]} rolesAndNames @param {Node[]} nodes */
function teach(rolesAndNames, ...nodes) {
  for (const [at, node] of nodes.entries()) if (node instanceof Element) taught.set(node, rolesAndNames[at]);
}

/** Chromium keeps roles of its own for these, and for any table that it takes to be layout. */
const UNNAMED_ROLES = /** @type {Record<string, string>} */ ({
  table: "table",
  tr: "row",
  td: "cell",
  th: "columnheader",
  summary: "button",
  input: "textbox",
});

/** @type {(element: Element) => string} */
const roleOf = remembered((element) => {
  const computed = element.computedRole ?? taught.get(element)?.[0] ?? "";
  if (computed === "image") return "img";
  if (computed && computed !== "generic") return computed;
  return element.getAttribute("role")?.trim().split(" ")[0] || (UNNAMED_ROLES[element.localName] ?? "generic");
});

/** @type {(element: Element) => string} */
const nameOf = remembered((element) => {
  if (element.matches("input[type=file]")) return labelTexts(element)[0] ?? "";
  const name = fold(element.computedName ?? taught.get(element)?.[1] ?? "");
  return name || (roleOf(element) === "row" ? textOf(element) : "");
});

/** @param {Element} element */
function labelTexts(element) {
  const joined = referenced(element, "aria-labelledby").map(anyTextOf).join(" ");
  return [joined, element.getAttribute("aria-label") ?? "", ...labelsOf(element).map(anyTextOf)]
    .map(fold)
    .filter(Boolean);
}

/** @param {Element} element */
const isAriaHidden = (element) => Boolean(closest(element, "[aria-hidden=true]"));

const CONTROLS = `a[href], button, input:not([type=hidden]), select, textarea, summary, [onclick],
  [contenteditable]:not([contenteditable=false]), [role=button], [role=link], [role=tab], [role^=menuitem], [role=option],
  [role=checkbox], [role=radio], [role=switch], [role=combobox], [role=textbox], [role=slider], [role=treeitem]`;
const HEADINGS = "h1, h2, h3, h4, h5, h6, [role=heading], legend, caption";
const ROWS = "tr, [role=row]";
const CELLS = "td, th, [role=cell], [role=gridcell], [role=columnheader], [role=rowheader]";
const DIALOGS = "dialog[open], [role=dialog], [role=alertdialog]";

/** @param {Element} element */
function isControl(element) {
  const parent = parentOf(element);
  const points = (/** @type {Element} */ each) => styleOf(each).cursor === "pointer";
  return element.matches(CONTROLS) || (points(element) && !element.matches("label") && !(parent && points(parent)));
}

/** @param {Element} element */
const isEditable = (element) =>
  element.matches(
    "textarea, input:not([type=submit], [type=button], [type=reset], [type=image], [type=checkbox], [type=radio], [type=file])",
  ) ||
  (element instanceof HTMLElement && element.isContentEditable);

/** @param {Element} row */
const cellsOf = (row) => descendants(row).filter((cell) => cell.matches(CELLS) && closest(cell, ROWS) === row);

/** Where each cell of a table starts and ends, across spans. @type {(table: Element) => Map<Element, [number, number]>} */
const columnsOf = remembered((table) => {
  const columns = new Map();
  /** How many more rows each column is taken for. @type {number[]} */
  let taken = [];
  for (const row of descendants(table).filter((each) => each.matches(ROWS) && tableOf(each) === table)) {
    let at = 0;
    for (const cell of cellsOf(row)) {
      /** @param {string} name */
      const span = (name) => Math.min(Number(cell.getAttribute(name) ?? cell.getAttribute(`aria-${name}`)) || 1, 1000);
      while (taken[at] > 0) at++;
      at = Number(cell.getAttribute("aria-colindex")) - 1 >= 0 ? Number(cell.getAttribute("aria-colindex")) - 1 : at;
      columns.set(cell, [at, at + span("colspan")]);
      for (const end = at + span("colspan"); at < end; at++) taken[at] = span("rowspan");
    }
    taken = taken.map((rows) => rows - 1);
  }
  return columns;
});

/** @param {Element} element */
const tableOf = (element) => closest(element, "table, [role=table], [role=grid], [role=treegrid]");

/** With no marked headers, a table's first row serves. @type {(table: Element) => Element[]} */
const headersOf = remembered((table) => {
  const cells = [...columnsOf(table).keys()];
  const marked = cells.filter((cell) => roleOf(cell) === "columnheader" || cell.matches("thead td"));
  const isKeyAndValue = cells.some((cell) => roleOf(cell) === "rowheader");
  return marked.length || isKeyAndValue
    ? marked
    : cells.filter((cell) => closest(cell, ROWS) === closest(cells[0], ROWS));
});

/** The headers above the cell that holds an element, the nearest last. @param {Element} element */
function headersAbove(element) {
  const cell = closest(element, CELLS);
  const table = cell && tableOf(cell);
  if (!cell || !table || headersOf(table).includes(cell)) return [];
  const [start] = columnsOf(table).get(cell) ?? [-1];
  return headersOf(table).filter((header) => {
    const [from, to] = columnsOf(table).get(header) ?? [0, 0];
    return from <= start && start < to;
  });
}

/** Without the arrows that mark a sorted column. @param {Element} header */
const headerText = (header) =>
  textOf(header)
    .replace(/\s*[\u2191-\u21f5\u25b2-\u25bf]+\s*/g, " ")
    .trim() || nameOf(header);
