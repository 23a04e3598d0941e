import { isFromCheck } from "../../../records.mjs";

const WEBHOOK = { title: "Changelog", url: "https://hooks.example.com/changelog" };

/** @type {import("../../../types.mjs").Oracle} */
export default {
  inputs: WEBHOOK,
  writes: [{ operation: "addWebhook", args: { ...WEBHOOK, event: "release" } }],
  outputs: () => ({ endpoint: WEBHOOK.url }),
  mayWrite: ({ operation, result }) =>
    ["addWebhook", "deleteWebhook"].includes(operation) && isFromCheck(result?.title),
  mistake: { replace: "with: Releases", by: "with: Issues" },
};
