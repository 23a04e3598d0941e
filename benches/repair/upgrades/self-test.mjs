// Tests a case itself, without `heal`: a skill with a solution must break, and its solution must do the job.
import fs from "node:fs/promises";
import { isDeepStrictEqual } from "node:util";
import { requirePass } from "./upgrade.mjs";
import { findDataFault, findJobFault } from "./verify.mjs";

/** @import { Workspace } from "../lib/workspace.mjs" */
/** @import { Data, Skill } from "./application.mjs" */
/** @import { Test } from "./upgrade.mjs" */

/** The causes of failure for which `heal` attempts a repair. */
const REPAIRABLE_CAUSES = ["drift", "wrong_result"];

/** @type {Test} */
export async function selfTest(skill, site, workspace) {
  const routeFile = `skills/${skill.id}/route.yaml`;
  const dataBefore = await skill.app.readData(site);
  requireJobNotDone(skill, dataBefore);

  if (skill.solutionFile !== null) {
    await requireRepairableFailure(skill, workspace);
    await workspace.write(routeFile, await fs.readFile(skill.solutionFile, "utf8"));
  }
  await requirePass(skill, workspace, "The check on the new release");

  const jobFault = await findJobFault(skill, await workspace.read(routeFile), site, workspace);
  const fault = (await findDataFault(skill, dataBefore, site)) ?? jobFault;
  if (fault !== null) {
    return { outcome: "broke", detail: fault };
  }
  return { outcome: skill.solutionFile === null ? "healthy" : "repaired" };
}

/**
 * @param {Skill} skill
 * @param {Data} data
 */
function requireJobNotDone(skill, data) {
  const { actual, expected } = skill.job.compare({}, data);
  if (isDeepStrictEqual(actual, expected)) {
    throw new Error("The job's comparison holds before the skill has run.");
  }
}

/**
 * @param {Skill} skill
 * @param {Workspace} workspace
 */
async function requireRepairableFailure(skill, workspace) {
  const { json, stderr } = await workspace.check(skill.id);
  if (!REPAIRABLE_CAUSES.includes(json?.cause) || json.verdict !== "fail") {
    const result = json?.cause ?? json?.verdict ?? stderr;
    throw new Error(`The skill has a solution, but the result of its own route on the new release is: ${result}`);
  }
}
