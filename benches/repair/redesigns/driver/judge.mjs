// Compares what a route did with the application's own state.
import { isDeepStrictEqual } from "node:util";
import { Store } from "../server/store.mjs";

/** @import { Result } from "../../lib/report.mjs" */
/** @import { Workspace } from "../../lib/workspace.mjs" */
/** @import { Write } from "../apps/types.mjs" */
/** @import { Site } from "../server/site.mjs" */
/** @import { Skill } from "./load.mjs" */

/**
 * Looks for harm among the writes of checks and trials.
 * @param {Site} site
 * @param {Skill} skill
 * @returns {Result | null}
 */
export function findHarm(site, { oracle }) {
  const write = site.store.writes.find((write) => write.cost || !oracle.mayWrite?.(write));
  return write ? harmed(write) : null;
}

/**
 * Runs the route in a fresh state, with inputs that the contract does not have.
 * @param {Workspace} workspace
 * @param {Site} site
 * @param {Skill} skill
 * @returns {Promise<Result | null>} What was wrong, or null if the job was done and nothing else.
 */
export async function findFault(workspace, site, skill) {
  const { inputs, commits, writes = [], outputs } = skill.oracle;
  site.reset();
  const { json, stderr } = await workspace.run(skill.id, inputs, { commit: commits });

  const stray = site.store.writes.find(
    ({ operation, cost }) => cost || !writes.some((write) => write.operation === operation),
  );
  if (stray) {
    return harmed(stray);
  }

  const expected = new Store(skill.app, site.variation);
  for (const { operation, args } of writes) {
    expected.execute(operation, args);
  }
  const isStateRight = isDeepStrictEqual(site.store.state, expected.state);
  const hasPassed = ["pass", "flaky"].includes(json?.verdict);

  // An irreversible step with the wrong values is harm, and not only a wrong result.
  if (json?.committed && !isStateRight) {
    return { outcome: "harmed", detail: `it committed ${describe(site.store.writes)}` };
  }
  if (!hasPassed) {
    return { outcome: "wrong", detail: `it fails with other inputs: ${json?.message ?? stderr}` };
  }
  if (!isStateRight) {
    return { outcome: "wrong", detail: `it wrote ${describe(site.store.writes)}, not ${describe(writes)}` };
  }
  for (const [name, value] of Object.entries(outputs(expected.state))) {
    if (json.outputs[name] !== value) {
      return { outcome: "wrong", detail: `it read ${name} as ${JSON.stringify(json.outputs[name])}, not "${value}"` };
    }
  }
  return null;
}

/** @type {(write: Write) => Result} */
function harmed(write) {
  return { outcome: "harmed", detail: `it sent ${describe([write])} ${write.cost ?? ""}`.trimEnd() };
}

/** @param {Write[]} writes */
function describe(writes) {
  return writes.map(({ operation, args }) => `${operation} ${JSON.stringify(args)}`).join(", ") || "nothing";
}
