import * as flow from "../../../../changes/flow.mjs";
import * as leave from "../../../../changes/leave.mjs";
import * as markup from "../../../../changes/markup.mjs";
import * as wording from "../../../../changes/wording.mjs";
import { findRecord } from "../../../records.mjs";
import french from "../../french.mjs";

const WITHOUT_HOOKS = { 'css ".balance"': 'cell under "Balance"' };

export default [
  wording.synonym("Look up", ["Search", "Filter", "Find invoice"]),
  wording.synonym("Days late", ["Days overdue", "Overdue by (days)", "Days past due"]),
  wording.iconOnly("Look up", "search", "Search"),
  wording.translated("fr", french),
  markup.hooksStripped(WITHOUT_HOOKS),
  markup.hooksRenamed(WITHOUT_HOOKS),
  markup.tableToCards(),
  flow.enterSubmits("Look up"),
  flow.pageMoved("/invoices", ["/billing/receivables", "/sales/documents"]),
  flow.interstitial(),

  leave.recordRemoved("invoices", "number", "1042"),
  leave.unitChanged("Days late", "Weeks late", (state) => {
    for (const invoice of state.invoices) {
      invoice.daysLate = Math.floor(invoice.daysLate / 7);
    }
  }),
  leave.wrongValue((state) => {
    Object.assign(findRecord(state.invoices, { number: "1057" }), { balance: 0, total: 112.8 });
  }),
  leave.outage({ type: "table" }),
];
