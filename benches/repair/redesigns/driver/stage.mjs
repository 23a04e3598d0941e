// Sets up a skill and its site for one case.
import { Site } from "../server/site.mjs";

/** @import { Workspace } from "../../lib/workspace.mjs" */
/** @import { Skill } from "./load.mjs" */

/** @type {(skill: Skill) => string} */
export const routeFile = (skill) => `skills/${skill.id}/route.yaml`;

/** @type {(skill: Skill) => string} */
export const contractFile = (skill) => `skills/${skill.id}/check.yaml`;

/**
 * Writes the skill into the workspace, and serves its application while `use` runs.
 * @template Value
 * @param {Workspace} workspace
 * @param {Skill} skill
 * @param {string} kit
 * @param {(site: Site) => Promise<Value>} use
 */
export async function withSite(workspace, skill, kit, use) {
  await workspace.write(contractFile(skill), skill.contract);
  await workspace.write(routeFile(skill), skill.route);
  const site = await Site.start(skill.app, kit);
  workspace.env.SITE_URL = site.url;
  try {
    return await use(site);
  } finally {
    site.stop();
  }
}

/**
 * Checks the skill, and throws unless it passes with a strong contract and a working cleanup.
 * @param {Workspace} workspace
 * @param {Skill} skill
 */
export async function requirePass(workspace, skill) {
  const { json, stderr } = await workspace.check(skill.id);
  if (!["pass", "flaky"].includes(json?.verdict)) {
    throw new Error(`a check that should pass did not: ${json?.message ?? stderr}`);
  }
  if (json.warnings.includes("cleanup") || json.warnings.includes("weak_contract")) {
    throw new Error(`a check passed with a warning: ${json.message}`);
  }
}
