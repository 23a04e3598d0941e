import { findRecord } from "../../../records.mjs";

/** @type {import("../../../types.mjs").Oracle} */
export default {
  inputs: { service: "mailer" },
  outputs(state) {
    const { slowest, uptime } = findRecord(state.services, { name: "mailer" });
    return { latency: String(slowest), uptime: `${uptime}%` };
  },
  mistake: { replace: "p99 (ms)", by: "Median (ms)" },
};
