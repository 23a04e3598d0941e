// Finds the column headers above a cell, in HTML tables and in ARIA grids.

const MAX_CELL_SPAN = 1000;

/** An amount or a date. A whole number or a year may well head a column. */
const FIGURE = /\d[.,]\d|^[-+−]\d|[$€£¥%]|\d+[-/]\d+[-/]\d+/;

/** The arrows and triangles that mark a sorted column, and the words that do so for a screen reader. */
const SORT_MARKERS = /\s*(?:[\u2191-\u21f5\u25b2-\u25bf]+|sorted (?:ascending|descending))\s*/gi;

/**
 * Returns the headers above the cell that holds an element, the nearest last.
 * @param {Element} element
 */
function headersAbove(element) {
  const cell = closest(element, CELLS);
  const table = cell && closest(cell, TABLES);
  if (!cell || !table || headersOf(table).includes(cell)) return [];

  const columns = columnsOf(table);
  const cellColumns = columns.get(cell);
  if (!cellColumns) return [];

  return headersOf(table).filter((header) => {
    const headerColumns = columns.get(header);
    return headerColumns && headerColumns.start <= cellColumns.start && cellColumns.start < headerColumns.end;
  });
}

/**
 * Returns those of the headers above an element by which it can be described. An unmarked first row
 * that has an amount or a date is data, which will change.
 * @param {Element} element
 */
function lastingHeadersAbove(element) {
  const headers = headersAbove(element);
  const table = headers[0] && closest(headers[0], TABLES);
  if (!table || isMarkedAsHeader(headers[0])) return headers;

  const isFigure = (/** @type {string} */ text) => /\d/.test(text) && FIGURE.test(text) && !LETTER.test(text);
  return headersOf(table).map(textOf).some(isFigure) ? [] : headers;
}

/** @param {Element} cell */
function isMarkedAsHeader(cell) {
  return roleOf(cell) === "columnheader" || cell.matches("thead td");
}

/**
 * Returns a header's text without its sort marker, or else its name.
 * @param {Element} header
 */
function headerText(header) {
  return textOf(header).replace(SORT_MARKERS, " ").trim() || nameOf(header);
}

/**
 * Returns a table's column headers. If none is marked as such, the first row serves.
 * @type {(table: Element) => Element[]}
 */
const headersOf = memoize((table) => {
  const cells = [...columnsOf(table).keys()];
  const marked = cells.filter(isMarkedAsHeader);
  if (marked.length > 0) return marked;

  // A table with only row headers lists keys and values, so its first row is data.
  if (cells.some((cell) => roleOf(cell) === "rowheader")) return [];

  return cells.filter((cell) => closest(cell, ROWS) === closest(cells[0], ROWS));
});

/**
 * Returns the columns that each cell of a table covers. `end` is exclusive.
 * @type {(table: Element) => Map<Element, { start: number, end: number }>}
 */
const columnsOf = memoize((table) => {
  const columns = new Map();

  /**
   * For each column, how many more rows an earlier cell covers.
   * @type {number[]}
   */
  let coveredRows = [];

  for (const row of rowsOf(table)) {
    let column = 0;
    for (const cell of cellsOf(row)) {
      while (coveredRows[column] > 0) column++;

      // `aria-colindex` counts from 1.
      const declaredColumn = Number(cell.getAttribute("aria-colindex")) - 1;
      if (declaredColumn >= 0) column = declaredColumn;

      const end = column + spanOf(cell, "colspan");
      columns.set(cell, { start: column, end });
      for (; column < end; column++) coveredRows[column] = spanOf(cell, "rowspan");
    }
    coveredRows = coveredRows.map((count) => count - 1);
  }
  return columns;
});

/**
 * Returns a table's rows, without those of any table inside it.
 * @param {Element} table
 */
function rowsOf(table) {
  return descendants(table).filter((row) => row.matches(ROWS) && closest(row, TABLES) === table);
}

/** @param {Element} row */
function cellsOf(row) {
  return descendants(row).filter((cell) => cell.matches(CELLS) && closest(cell, ROWS) === row);
}

/**
 * @param {Element} cell
 * @param {"colspan" | "rowspan"} attribute
 */
function spanOf(cell, attribute) {
  const declared = cell.getAttribute(attribute) ?? cell.getAttribute(`aria-${attribute}`);
  return Math.min(Number(declared) || 1, MAX_CELL_SPAN);
}
