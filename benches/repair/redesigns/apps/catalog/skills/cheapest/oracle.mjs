import { dollars } from "../../../money.mjs";

/** @type {import("../../../types.mjs").Oracle} */
export default {
  inputs: { category: "Lighting" },
  outputs(state) {
    /** @type {any[]} */
    const products = state.products;
    const candidates = products.filter(({ category, stock }) => category === "lighting" && stock > 0);
    return { price: dollars(Math.min(...candidates.map(({ price }) => price))) };
  },
  mistake: { replace: "- check:", by: "- uncheck:" },
};
