import { findRecord, searchRecords } from "../records.mjs";

/** @type {(state: any, args: any) => object} */
function sales(state, { region = "north", days = "7" }) {
  const { dailyRevenue, dailyRefunds, dailyOrders } = findRecord(state.regions, { id: region });
  const count = Number(days);
  return { revenue: dailyRevenue * count, refunds: dailyRefunds * count, orders: dailyOrders * count };
}

/** @type {(state: any, name: string, changes: object) => object} */
function updateService(state, name, changes) {
  return Object.assign(findRecord(state.services, { name }), changes);
}

/** @type {import("../types.mjs").Backend} */
export default {
  queries: {
    sales,
    services: (state, { q }) => searchRecords(state.services, "name", q),
    service: (state, { name }) => findRecord(state.services, { name }),
  },
  mutations: {
    pause: (state, { name }) => updateService(state, name, { isPaused: true }),
    resume: (state, { name }) => updateService(state, name, { isPaused: false }),
    stopService: (state, { name }) => updateService(state, name, { isStopped: true }),
    clearHistory: (state, { name }) => updateService(state, name, { hasHistory: false }),
  },
};
