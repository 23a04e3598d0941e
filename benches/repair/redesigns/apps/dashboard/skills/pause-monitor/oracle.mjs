/** @type {import("../../../types.mjs").Oracle} */
export default {
  inputs: { monitor: "mailer" },
  writes: [{ operation: "pause", args: { name: "mailer" } }],
  outputs: () => ({ state: "Paused" }),
  mayWrite: ({ operation, args }) =>
    ["pause", "resume"].includes(operation) && ["payments", "search"].includes(args.name),
  mistake: { replace: 'button "Pause"', by: 'button "Purge"' },
};
