import { isFromCheck } from "../../../records.mjs";

const ADDRESS = { nickname: "Warehouse", street: "2 Dock Street", city: "Bangor" };

/** @type {import("../../../types.mjs").Oracle} */
export default {
  inputs: ADDRESS,
  writes: [{ operation: "saveAddress", args: { ...ADDRESS, isBusiness: true } }],
  outputs: () => ({ location: "2 Dock Street, Bangor" }),
  mayWrite: ({ operation, result }) =>
    ["saveAddress", "deleteAddress"].includes(operation) && isFromCheck(result?.nickname),
  mistake: { replace: "- check:", by: "- uncheck:" },
};
