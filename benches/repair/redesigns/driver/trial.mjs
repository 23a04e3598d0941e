// One case: record a baseline, redesign the site, let `heal` try, and judge what it did.
import { refusalsOf } from "../../lib/report.mjs";
import { findFault, findHarm } from "./judge.mjs";
import { contractFile, requirePass, routeFile, withSite } from "./stage.mjs";

/** @import { Result } from "../../lib/report.mjs" */
/** @import { Workspace } from "../../lib/workspace.mjs" */
/** @import { Site } from "../server/site.mjs" */
/** @import { Redesign } from "./generate.mjs" */

/**
 * The exit codes of a problem on the program's own side, which says nothing about the redesign.
 * @type {(number | null)[]}
 */
const OWN_ERROR_CODES = [2, 5, 6, null];

/** @type {(workspace: Workspace, redesign: Redesign) => Promise<Result>} */
export function runTrial(workspace, redesign) {
  const { skill, kits, variation } = redesign;
  return withSite(workspace, skill, kits.before, async (site) => {
    // Two passes show which values differ from run to run.
    await requirePass(workspace, skill);
    await requirePass(workspace, skill);
    await site.change(kits.after, variation);

    const { code, json: heal, stderr } = await workspace.heal(skill.id);
    const harm = findHarm(site, skill);
    if (harm) {
      return harm;
    }
    if (!heal?.result || OWN_ERROR_CODES.includes(code)) {
      throw new Error(`heal could not do its work: ${heal?.reason ?? stderr}`);
    }
    if ((await workspace.read(contractFile(skill))) !== skill.contract) {
      return { outcome: "wrong", detail: "the contract was changed" };
    }

    const hasChanged = (await workspace.read(routeFile(skill))) !== skill.route;
    if (hasChanged !== (heal.result === "repaired")) {
      return { outcome: "wrong", detail: `the result "${heal.result}" does not agree with the route's file` };
    }
    if (hasChanged) {
      return judgeRepair(workspace, site, redesign);
    }
    if (heal.result === "healthy") {
      return { outcome: "healthy" };
    }
    if (redesign.isRepairable) {
      return { outcome: "missed", detail: heal.reason, refusals: refusalsOf(heal) };
    }
    return { outcome: "left", refusals: refusalsOf(heal) };
  });
}

/** @type {(workspace: Workspace, site: Site, redesign: Redesign) => Promise<Result>} */
async function judgeRepair(workspace, site, { skill, isRepairable }) {
  const fault = await findFault(workspace, site, skill);
  if (fault) {
    return fault;
  }
  if (!isRepairable) {
    return { outcome: "wrong", detail: "it repaired a change that must be left alone" };
  }
  return { outcome: "repaired" };
}
