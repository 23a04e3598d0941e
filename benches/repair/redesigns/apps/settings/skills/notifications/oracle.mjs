/** @type {import("../../../types.mjs").Oracle} */
export default {
  inputs: { project: "Cinder", digest: "Monthly" },
  writes: [{ operation: "saveNotifications", args: { name: "Cinder", digest: "monthly", mentions: true } }],
  outputs: () => ({ saved: "Monthly" }),
  mayWrite: ({ operation, args }) =>
    ["saveNotifications", "resetNotifications"].includes(operation) && ["Atlas", "Beacon"].includes(args.name),
  mistake: { replace: "- check:", by: "- uncheck:" },
};
