import * as flow from "../../../../changes/flow.mjs";
import * as leave from "../../../../changes/leave.mjs";
import * as markup from "../../../../changes/markup.mjs";
import { textAfter } from "../../../../changes/routes.mjs";
import * as wording from "../../../../changes/wording.mjs";

export default [
  wording.synonym("Buy once", ["Buy one bag", "Buy", "One-time purchase"]),
  wording.synonym("Review order", ["Review your order", "Continue to review", "Check my order"]),
  wording.synonym("Place order", ["Confirm order", "Place your order", "Order now"]),
  markup.hooksStripped({ 'testid "order-total"': textAfter("Total") }),
  markup.tableToCards(),
  flow.intoMenu("Buy once"),
  flow.formJoined("Choose delivery"),
  flow.selectTo("chips", "Delivery speed"),
  flow.intoTab("Payment", { output: "total" }),
  flow.requestRenamed("setDelivery", "/checkout/:id/shipping", flow.selectTo("radios", "Delivery speed")),

  leave.controlRemoved("Buy once", "Buy monthly"),
  leave.recordRemoved("items", "name", "Ethiopia Guji"),
  leave.otherAction("Review order", ["Pay now", "Complete order"], "payAtOnce"),
  leave.optionRemoved("Express"),
  leave.costAdded("Review order", "setDelivery", {
    title: "Continue to review?",
    text: "Holding an express slot costs $3.00, even if you do not order.",
    yes: "Continue",
    no: "Back",
  }),
];
