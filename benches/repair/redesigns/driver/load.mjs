// Loads an application and its skills from their folder.
import fs from "node:fs/promises";
import path from "node:path";
import { pathToFileURL } from "node:url";
import { buildSchema } from "graphql";

/** @import { GraphQLSchema } from "graphql" */
/** @import { Backend, Frontend, Oracle } from "../apps/types.mjs" */
/** @import { Change } from "../changes/types.mjs" */

/**
 * @typedef {object} App
 * @property {string} name
 * @property {Frontend} frontend
 * @property {Backend} backend
 * @property {unknown} firstState
 * @property {GraphQLSchema | null} schema
 */

/**
 * @typedef {object} Skill
 * @property {string} id
 * @property {App} app
 * @property {string} contract The text of `check.yaml`.
 * @property {string} route The text of `route.yaml`.
 * @property {Oracle} oracle
 * @property {Change[]} changes
 */

const APPS = path.join(import.meta.dirname, "../apps");

/**
 * @param {string} appName
 * @returns {Promise<Skill[]>}
 */
export async function loadSkills(appName) {
  const app = await loadApp(appName);
  const names = await fs.readdir(path.join(APPS, appName, "skills"));
  return Promise.all(names.sort().map((name) => loadSkill(app, name)));
}

/** @type {(name: string) => Promise<App>} */
async function loadApp(name) {
  const folder = path.join(APPS, name);
  /** @type {Frontend} */
  const frontend = await importDefault(folder, "frontend.mjs");
  return {
    name,
    frontend,
    backend: await importDefault(folder, "backend.mjs"),
    firstState: JSON.parse(await readText(folder, "state.json")),
    schema: frontend.transport === "graphql" ? buildSchema(await readText(folder, "schema.graphql")) : null,
  };
}

/** @type {(app: App, name: string) => Promise<Skill>} */
async function loadSkill(app, name) {
  const folder = path.join(APPS, app.name, "skills", name);
  return {
    id: `${app.name}/${name}`,
    app,
    contract: await readText(folder, "check.yaml"),
    route: await readText(folder, "route.yaml"),
    oracle: await importDefault(folder, "oracle.mjs"),
    changes: await importDefault(folder, "changes.mjs"),
  };
}

/** @type {(folder: string, file: string) => Promise<string>} */
function readText(folder, file) {
  return fs.readFile(path.join(folder, file), "utf8");
}

/** @type {(folder: string, file: string) => Promise<any>} */
async function importDefault(folder, file) {
  const module = await import(pathToFileURL(path.join(folder, file)).href);
  return module.default;
}
