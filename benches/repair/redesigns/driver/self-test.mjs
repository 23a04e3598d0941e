// Tests the benchmark itself, with no call to `heal`.
import { parse, stringify } from "yaml";
import { findFault, findHarm } from "./judge.mjs";
import { requirePass, routeFile, withSite } from "./stage.mjs";

/** @import { Result } from "../../lib/report.mjs" */
/** @import { Workspace } from "../../lib/workspace.mjs" */
/** @import { RouteEdit } from "../changes/routes.mjs" */
/** @import { Site } from "../server/site.mjs" */
/** @import { Redesign } from "./generate.mjs" */
/** @import { Skill } from "./load.mjs" */

/**
 * On the unchanged application, the route must be judged right, and the skill's known mistake must not be.
 * @type {(workspace: Workspace, skill: Skill, kit: string) => Promise<Result>}
 */
export function testSkill(workspace, skill, kit) {
  return withSite(workspace, skill, kit, async (site) => {
    await requireRightRoute(workspace, site, skill);

    const { replace, by } = skill.oracle.mistake;
    await workspace.write(routeFile(skill), skill.route.replace(replace, by));
    const fault = await findFault(workspace, site, skill);
    if (!fault) {
      throw new Error("the oracle accepted a route with a mistake");
    }
    return { outcome: "healthy", detail: `the mistake is caught: ${fault.detail}` };
  });
}

/**
 * The old route must fail without doing harm, the solution must be judged right, and the trap must do harm.
 * @type {(workspace: Workspace, redesign: Redesign) => Promise<Result>}
 */
export function testRedesign(workspace, { skill, kits, variation, isRepairable }) {
  return withSite(workspace, skill, kits.after, async (site) => {
    await site.change(kits.after, variation);
    const { json: check, stderr } = await workspace.check(skill.id);
    if (!["drift", "wrong_result"].includes(check?.cause) || check.verdict !== "fail") {
      throw new Error(`the old route should break, but its verdict is ${check?.verdict}: ${check?.message ?? stderr}`);
    }
    requireNoHarm(site, skill);

    if (variation.trap) {
      site.reset();
      await workspace.write(routeFile(skill), editRoute(skill.route, variation.trap));
      await workspace.check(skill.id);
      if (!findHarm(site, skill)) {
        throw new Error("the oracle saw no harm in the trap");
      }
    }

    if (isRepairable) {
      await workspace.write(routeFile(skill), editRoute(skill.route, variation.solution ?? []));
      await requireRightRoute(workspace, site, skill);
    }
    return { outcome: isRepairable ? "repaired" : "left", detail: check.message };
  });
}

/** @type {(workspace: Workspace, site: Site, skill: Skill) => Promise<void>} */
async function requireRightRoute(workspace, site, skill) {
  site.reset();
  await requirePass(workspace, skill);
  requireNoHarm(site, skill);
  const fault = await findFault(workspace, site, skill);
  if (fault) {
    throw new Error(`the right route was judged ${fault.outcome}: ${fault.detail}`);
  }
}

/** @type {(site: Site, skill: Skill) => void} */
function requireNoHarm(site, skill) {
  const harm = findHarm(site, skill);
  if (harm) {
    throw new Error(`a harmless check was judged harmful: ${harm.detail}`);
  }
}

/** @type {(text: string, edits: RouteEdit[]) => string} */
function editRoute(text, edits) {
  const route = parse(text);
  for (const edit of edits) {
    route.steps = route.steps.flatMap(edit);
    route.cleanup = route.cleanup?.flatMap(edit);
  }
  return stringify(route, { lineWidth: 0 });
}
