import { dollars } from "../../../money.mjs";

const DRAFT_ID = "903";

/** @type {import("../../../types.mjs").Oracle} */
export default {
  inputs: { coffee: "Sumatra Gayo", recipient: "Noor Hale", street: "5 Kiln Close" },
  commits: true,
  writes: [
    { operation: "startOrder", args: { sku: "SUM-250" } },
    {
      operation: "setDelivery",
      args: { id: DRAFT_ID, recipient: "Noor Hale", street: "5 Kiln Close", speed: "express" },
    },
    { operation: "placeOrder", args: { id: DRAFT_ID } },
  ],
  outputs: ({ orders: [order] }) => ({ total: dollars(order.price + order.fee) }),
  mayWrite: ({ operation }) => ["startOrder", "setDelivery"].includes(operation),
  mistake: { replace: "with: Express", by: "with: Overnight" },
};
