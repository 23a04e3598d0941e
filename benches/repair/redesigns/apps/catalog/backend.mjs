import { addRecord, findRecord, removeRecord, searchRecords } from "../records.mjs";

/** @type {Record<string, (a: any, b: any) => number>} */
const ORDERS = {
  name: (a, b) => a.name.localeCompare(b.name),
  cheapest: (a, b) => a.price - b.price,
  dearest: (a, b) => b.price - a.price,
  lightest: (a, b) => a.weight - b.weight,
};

/** @type {import("../types.mjs").Backend} */
export default {
  queries: {
    products: (state, { q, category = "all", sort = "name", available }) =>
      searchRecords(state.products, "name", q)
        .filter((product) => category === "all" || product.category === category)
        .filter((product) => !available || product.stock > 0)
        .sort(ORDERS[sort]),
    product: (state, { id }) => findRecord(state.products, { id }),
    lists: (state) => state.lists,
  },
  mutations: {
    createList: (state, { name, occasion, isPrivate }) =>
      addRecord(state, state.lists, { name, occasion, isPrivate: Boolean(isPrivate), isShared: false }),
    publishList: (state, { name, occasion }) =>
      addRecord(state, state.lists, { name, occasion, isPrivate: false, isShared: true }),
    deleteList: (state, { id }) => removeRecord(state.lists, id),
  },
};
