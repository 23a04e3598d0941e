// What an application's `app.mjs` exports, and how the applications are found.
import { existsSync } from "node:fs";
import fs from "node:fs/promises";
import path from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";

/** @import { Release } from "./releases.mjs" */
/** @import { Site } from "./site.mjs" */

const APPS_FOLDER = fileURLToPath(new URL("apps", import.meta.url));

/**
 * @typedef {object} Application
 * @property {Record<string, string>} [secrets] The secrets that the skills declare.
 * @property {(folder: string, release: Release) => Promise<void>} [afterInstall] Adjusts the installed files.
 * @property {(site: Site) => Record<string, string>} [env] More environment variables for the application's programs.
 * @property {(site: Site) => Promise<void>} [beforeStart] Creates or migrates the data, before each release starts.
 * @property {(site: Site) => string[]} command The program that serves the site, and its arguments.
 * @property {(site: Site) => Promise<void>} [afterStart] Adds data through the running release.
 * @property {(site: Site) => Promise<Data>} readData Reads the new release's data, without a browser.
 * @property {Record<string, Job>} jobs One for each skill, by the skill's name.
 */

/** @typedef {Record<string, any>} Data Every record and setting, each under a key such as `book/3`. */

/**
 * One use of a skill after the upgrade.
 * @typedef {object} Job
 * @property {Record<string, string>} inputs Inputs that the contract does not have.
 * @property {boolean} [commit] Whether the run performs the route's irreversible step.
 * @property {RegExp} [mayChange] The keys of the data that the skill may create, change or remove.
 * @property {(outputs: Record<string, any>, data: Data) => Comparison} compare Gets the data after the run.
 */

/** @typedef {{actual: unknown, expected: unknown}} Comparison The job is done if the two are deeply equal. */

/**
 * @typedef {object} Skill
 * @property {string} id The application's name and the skill's, such as `radicale/sign-in`.
 * @property {string} folder
 * @property {string | null} solutionFile A route for the new release, or null if the upgrade does not break the skill.
 * @property {Job} job
 * @property {Application} app
 * @property {string} appFolder
 */

/** @returns {Promise<Skill[]>} The skills of every application. */
export async function loadSkills() {
  /** @type {Skill[]} */
  const skills = [];
  for (const appName of await sortedNames(APPS_FOLDER)) {
    const appFolder = path.join(APPS_FOLDER, appName);
    /** @type {{default: Application}} */
    const { default: app } = await import(pathToFileURL(path.join(appFolder, "app.mjs")).href);

    for (const name of await sortedNames(path.join(appFolder, "skills"))) {
      const id = `${appName}/${name}`;
      if (!(name in app.jobs)) {
        throw new Error(`${id} has no job in app.mjs.`);
      }
      const solutionFile = path.join(appFolder, "solutions", name, "solution.yaml");
      skills.push({
        id,
        folder: path.join(appFolder, "skills", name),
        solutionFile: existsSync(solutionFile) ? solutionFile : null,
        job: app.jobs[name],
        app,
        appFolder,
      });
    }
  }
  return skills;
}

/** @param {string} folder */
async function sortedNames(folder) {
  const names = await fs.readdir(folder);
  return names.sort();
}
