import { dollars } from "../../../money.mjs";
import { findRecord } from "../../../records.mjs";

/** @type {import("../../../types.mjs").Oracle} */
export default {
  inputs: { product: "Desk Lamp" },
  outputs(state) {
    const { price, weight } = findRecord(state.products, { name: "Desk Lamp" });
    return { price: dollars(price), weight: String(weight) };
  },
  mistake: { replace: 'testid "price"', by: 'testid "list-price"' },
};
