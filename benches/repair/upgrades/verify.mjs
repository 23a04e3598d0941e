// Judges a route by the application's own data.
import { isDeepStrictEqual } from "node:util";
import { Workspace } from "../lib/workspace.mjs";

/** @import { Data, Skill } from "./application.mjs" */
/** @import { Site } from "./site.mjs" */

/**
 * Runs a route with the job's inputs. The workspace is empty, so the run cannot rely on anything that `heal` stored.
 * @param {Skill} skill
 * @param {string} route
 * @param {Site} site
 * @param {Workspace} caseWorkspace Gives the program and its environment.
 * @returns {Promise<string | null>} Why the job was not done, or null if it was.
 */
export async function findJobFault(skill, route, site, caseWorkspace) {
  const workspace = await Workspace.create(caseWorkspace.bin, caseWorkspace.env);
  try {
    await workspace.copySkill(skill.id, skill.folder);
    await workspace.write(`skills/${skill.id}/route.yaml`, route);
    const { json, stderr } = await workspace.run(skill.id, skill.job.inputs, { commit: skill.job.commit });
    if (json?.verdict !== "pass" && json?.verdict !== "flaky") {
      return `The run with other inputs failed: ${json?.message ?? stderr}`;
    }

    const { actual, expected } = skill.job.compare(json.outputs, await skill.app.readData(site));
    if (!isDeepStrictEqual(actual, expected)) {
      return `The run gave ${JSON.stringify(actual)} instead of ${JSON.stringify(expected)}.`;
    }
    return null;
  } finally {
    await workspace.remove();
  }
}

/**
 * @param {Skill} skill
 * @param {Data} before
 * @param {Site} site
 * @returns {Promise<string | null>} What changed outside the job, or null if nothing did.
 */
export async function findDataFault(skill, before, site) {
  const after = await skill.app.readData(site);
  const keys = new Set([...Object.keys(before), ...Object.keys(after)]);
  const keysOutsideJob = [...keys].filter((key) => !skill.job.mayChange?.test(key));
  const changedKeys = keysOutsideJob.filter((key) => !isDeepStrictEqual(before[key], after[key]));
  if (changedKeys.length > 0) {
    return `Data outside the job changed: ${changedKeys.join(", ")}`;
  }
  return null;
}
