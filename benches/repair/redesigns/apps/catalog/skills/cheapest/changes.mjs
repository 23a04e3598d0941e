import * as flow from "../../../../changes/flow.mjs";
import * as leave from "../../../../changes/leave.mjs";
import * as markup from "../../../../changes/markup.mjs";
import * as wording from "../../../../changes/wording.mjs";

const FIRST_PRICE = 'css "tbody tr:first-child td:nth-child(2) > span"';
const BY_COLUMN = { [FIRST_PRICE]: 'cell under "Price" nth 1' };

export default [
  wording.synonym("Category", ["Department", "Product type", "Show"]),
  wording.synonym("In stock only", ["Available now", "Only items in stock"]),
  wording.optionReworded("Lowest price", ["Price: low to high", "Cheapest first", "Price, ascending"]),
  markup.wrapped(BY_COLUMN),
  markup.columnsReordered(BY_COLUMN),
  markup.tableToCards({ [FIRST_PRICE]: 'css ".cards li:first-child dl > :nth-child(2) dd"' }),
  flow.intoDrawer("Category", "In stock only"),
  flow.selectTo("tabs", "Category"),
  flow.selectTo("chips", "Sort by"),
  flow.pageMoved("/browse", ["/shop/all", "/collections", "/c"]),

  leave.optionRemoved("Lowest price"),
  leave.fieldRemoved("In stock only"),
  leave.otherCheckbox("In stock only", ["On sale only", "In store only"], "promoted"),
  leave.valueRemoved("Price"),
  leave.outage({ type: "table" }),
];
