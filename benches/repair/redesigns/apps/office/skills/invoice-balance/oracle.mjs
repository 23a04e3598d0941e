import { dollars } from "../../../money.mjs";
import { findRecord } from "../../../records.mjs";

/** @type {import("../../../types.mjs").Oracle} */
export default {
  inputs: { number: "1063" },
  outputs(state) {
    const { balance, daysLate } = findRecord(state.invoices, { number: "1063" });
    return { balance: dollars(balance), late: String(daysLate) };
  },
  mistake: { replace: 'css ".balance"', by: 'cell under "Total"' },
};
