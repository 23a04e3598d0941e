import { dollars } from "../../../money.mjs";
import { findRecord } from "../../../records.mjs";

/** @type {import("../../../types.mjs").Oracle} */
export default {
  inputs: { country: "Japan", bags: "5" },
  outputs(state) {
    const { base, perBag, days } = findRecord(state.zones, { country: "jp" });
    return { postage: dollars((base + perBag * 5) * 2), days: String(days / 2) };
  },
  mistake: { replace: "with: Express", by: "with: Standard" },
};
