// The start of every case: the skill passes on the old release, and the new release then replaces it.
import path from "node:path";
import { Site } from "./site.mjs";

/** @import { Result } from "../lib/report.mjs" */
/** @import { Workspace } from "../lib/workspace.mjs" */
/** @import { Skill } from "./application.mjs" */

const CHECKS_BEFORE_UPGRADE = 2;

/** @typedef {(skill: Skill, site: Site, workspace: Workspace) => Promise<Result>} Test */

/**
 * @param {Skill} skill
 * @param {Workspace} workspace
 * @param {Test} test What to do once the new release is running.
 * @returns {Promise<Result>}
 */
export async function upgradeAndTest(skill, workspace, test) {
  const site = await Site.create(skill.app, skill.appFolder, path.join(workspace.folder, "site"));
  workspace.env = { SITE_URL: site.url, ...skill.app.secrets };
  await workspace.copySkill(skill.id, skill.folder);
  try {
    await site.start("old");
    for (let count = 0; count < CHECKS_BEFORE_UPGRADE; count += 1) {
      await requirePass(skill, workspace, "The check on the old release");
    }
    await site.start("new");
    return await test(skill, site, workspace);
  } finally {
    await site.stop();
  }
}

/**
 * Checks the skill. Throws unless it passes with no warning, such as a weak contract or a failed cleanup.
 * @param {Skill} skill
 * @param {Workspace} workspace
 * @param {string} description Names this check in the error.
 */
export async function requirePass(skill, workspace, description) {
  const { json, stderr } = await workspace.check(skill.id);
  if (json?.verdict !== "pass" || json.warnings.length > 0) {
    throw new Error(`${description} did not pass cleanly: ${json?.message ?? stderr}`);
  }
}
