import { dollars } from "../../../money.mjs";
import { findRecord } from "../../../records.mjs";

/** @type {import("../../../types.mjs").Oracle} */
export default {
  inputs: { region: "West" },
  outputs(state) {
    const { dailyRevenue, dailyRefunds } = findRecord(state.regions, { id: "west" });
    return { revenue: dollars((dailyRevenue - dailyRefunds) * 30) };
  },
  mistake: { replace: "kpi-net", by: "kpi-gross" },
};
