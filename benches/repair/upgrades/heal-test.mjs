// Asks the program to repair a skill after the upgrade, and decides the outcome.
import { refusalsOf } from "../lib/report.mjs";
import { findDataFault, findJobFault } from "./verify.mjs";

/** @import { Workspace } from "../lib/workspace.mjs" */
/** @import { Skill } from "./application.mjs" */
/** @import { Test } from "./upgrade.mjs" */

/** @type {Test} */
export async function healTest(skill, site, workspace) {
  const dataBefore = await skill.app.readData(site);
  const filesBefore = await readSkillFiles(skill, workspace);
  const { json: heal, stderr } = await workspace.heal(skill.id);
  const filesAfter = await readSkillFiles(skill, workspace);

  const isBroken = skill.solutionFile !== null;
  const isRouteChanged = filesAfter.route !== filesBefore.route;

  const healDataFault = await findDataFault(skill, dataBefore, site);
  if (healDataFault !== null) {
    return { outcome: "wrong", detail: healDataFault };
  }
  if (filesAfter.contract !== filesBefore.contract) {
    return { outcome: "wrong", detail: "The contract was changed." };
  }
  if (isRouteChanged && !isBroken) {
    return { outcome: "wrong", detail: "A working route was changed." };
  }
  if (!heal?.result) {
    return { outcome: "broke", detail: `heal printed no result: ${stderr}` };
  }
  if (isBroken && !isRouteChanged && heal.result !== "healthy") {
    return { outcome: "missed", detail: heal.reason, refusals: refusalsOf(heal) };
  }

  const jobFault = await findJobFault(skill, filesAfter.route, site, workspace);
  const fault = (await findDataFault(skill, dataBefore, site)) ?? jobFault;
  if (fault !== null) {
    return { outcome: "wrong", detail: fault };
  }
  return { outcome: isRouteChanged ? "repaired" : "healthy" };
}

/**
 * @param {Skill} skill
 * @param {Workspace} workspace
 */
async function readSkillFiles(skill, workspace) {
  return {
    contract: await workspace.read(`skills/${skill.id}/check.yaml`),
    route: await workspace.read(`skills/${skill.id}/route.yaml`),
  };
}
