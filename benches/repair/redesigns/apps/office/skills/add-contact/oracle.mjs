import { isFromCheck } from "../../../records.mjs";

/** @type {import("../../../types.mjs").Oracle} */
export default {
  inputs: { name: "Ines Falk", email: "ines@example.com", role: "Buyer" },
  writes: [{ operation: "addContact", args: { name: "Ines Falk", email: "ines@example.com", role: "buyer" } }],
  outputs: () => ({ position: "Buyer" }),
  mayWrite: ({ operation, result }) => ["addContact", "removeContact"].includes(operation) && isFromCheck(result?.name),
  mistake: { replace: "{{ email }}", by: "check@example.com" },
};
