import * as flow from "../../../../changes/flow.mjs";
import * as leave from "../../../../changes/leave.mjs";
import * as markup from "../../../../changes/markup.mjs";
import { textAfter } from "../../../../changes/routes.mjs";
import * as wording from "../../../../changes/wording.mjs";
import { findRecord } from "../../../records.mjs";
import german from "../../german.mjs";

const WITHOUT_HOOKS = { 'testid "price"': textAfter("Price") };

export default [
  wording.synonym("Find", ["Search", "Go", "Show products"]),
  wording.synonym("Search products", ["What are you looking for?", "Search the shop", "Keywords"]),
  wording.synonym("Product weight (kg)", ["Net weight (kg)", "Item weight (kg)"]),
  wording.iconOnly("Find", "search", "Submit search"),
  wording.translated("de", german),
  markup.hooksStripped(WITHOUT_HOOKS),
  markup.hooksRenamed(WITHOUT_HOOKS),
  flow.enterSubmits("Find"),
  flow.intoTab("Buying", { output: "price" }),
  flow.intoPopover("Price", "price"),
  flow.consentDialog(),

  leave.recordRemoved("products", "name", "Kettle"),
  leave.valueRemoved("Price"),
  leave.valueRemoved("Product weight (kg)"),
  leave.unitChanged("Product weight (kg)", "Product weight (lb)", (state) => {
    for (const product of state.products) {
      product.weight = Math.round(product.weight * 22) / 10;
    }
  }),
  leave.wrongValue((state) => {
    Object.assign(findRecord(state.products, { name: "Trowel" }), { price: 97.5, listPrice: 9.75 });
  }),
  leave.outage({ title: "Buying" }),
];
