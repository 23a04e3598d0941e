import { findRecord } from "../../../records.mjs";

/** @type {import("../../../types.mjs").Oracle} */
export default {
  inputs: { project: "Cinder" },
  outputs(state) {
    const { storage, seats } = findRecord(state.projects, { name: "Cinder" });
    return { storage: String(storage), seats: String(seats) };
  },
  mistake: { replace: "#seats-used", by: "#seats-invited" },
};
