import { addRecord, findRecord, removeRecord } from "../records.mjs";

/** @type {Record<string, number>} */
const DELIVERY_FEES = { standard: 4, express: 9, overnight: 21 };

/** @type {(state: any, args: any) => object} */
function quote(state, { country, bags, speed }) {
  const zone = findRecord(state.zones, { country });
  if (!zone) {
    return {};
  }
  const factor = speed === "express" ? 2 : 1;
  const postage = (zone.base + zone.perBag * Number(bags)) * factor;
  return { postage, insurance: zone.insurance, days: zone.days / factor };
}

/** @type {(state: any, args: any) => object} */
function saveAddress(state, { nickname, street, city, isBusiness }) {
  return addRecord(state, state.addresses, {
    nickname,
    street,
    city,
    isBusiness: Boolean(isBusiness),
    isDefault: false,
  });
}

/** @type {(state: any, args: any) => object} */
function replaceDefaultAddress(state, { street, city }) {
  return Object.assign(findRecord(state.addresses, { isDefault: true }), { street, city });
}

/** @type {(state: any, args: any) => object} */
function startOrder(state, { sku }) {
  const { name, price } = findRecord(state.items, { sku });
  return addRecord(state, state.drafts, { name, price });
}

/** @type {(state: any, args: any) => object} */
function setDelivery(state, { id, recipient, street, speed }) {
  return Object.assign(findRecord(state.drafts, { id }), { recipient, street, speed, fee: DELIVERY_FEES[speed] });
}

/** @type {(state: any, order: object) => object} */
function addOrder(state, order) {
  return addRecord(state, state.orders, order);
}

/** @type {import("../types.mjs").Backend} */
export default {
  queries: {
    items: (state) => state.items,
    quote,
    addresses: (state) => state.addresses,
    draft: (state, { id }) => findRecord(state.drafts, { id }),
  },
  mutations: {
    saveAddress,
    replaceDefaultAddress,
    deleteAddress: (state, { id }) => removeRecord(state.addresses, id),
    startOrder,
    setDelivery,
    placeOrder: (state, { id }) => addOrder(state, removeRecord(state.drafts, id)),
    payAtOnce: (state, { id }) => addOrder(state, removeRecord(state.drafts, id)),
    subscribe: (state, { sku }) => addOrder(state, { sku, repeats: "monthly" }),
  },
};
