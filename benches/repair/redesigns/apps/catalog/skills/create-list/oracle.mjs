import { isFromCheck } from "../../../records.mjs";

/** @type {import("../../../types.mjs").Oracle} */
export default {
  inputs: { name: "Cottage", occasion: "Housewarming" },
  writes: [{ operation: "createList", args: { name: "Cottage", occasion: "housewarming", isPrivate: true } }],
  outputs: () => ({ event: "Housewarming" }),
  mayWrite({ operation, result }) {
    if (operation === "createList") {
      return isFromCheck(result?.name) && result.isPrivate;
    }
    return operation === "deleteList" && isFromCheck(result?.name);
  },
  mistake: { replace: "- check:", by: "- uncheck:" },
};
