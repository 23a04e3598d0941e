import { findRecord } from "../../../records.mjs";

/** @type {import("../../../types.mjs").Oracle} */
export default {
  inputs: { number: "1063", message: "This one is overdue." },
  commits: true,
  writes: [{ operation: "sendReminder", args: { number: "1063", tone: "friendly", message: "This one is overdue." } }],
  outputs: (state) => ({ recipient: findRecord(state.invoices, { number: "1063" }).customer }),
  mistake: { replace: "with: Friendly", by: "with: Final notice" },
};
