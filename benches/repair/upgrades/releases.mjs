// Installs a pinned release of an application, once.
import { execFile } from "node:child_process";
import { createHash } from "node:crypto";
import { existsSync } from "node:fs";
import fs from "node:fs/promises";
import os from "node:os";
import path from "node:path";
import { promisify } from "node:util";

/** @import { Application } from "./application.mjs" */

const execute = promisify(execFile);

const CACHE = path.join(os.homedir(), ".cache", "skillkeeper-benchmarks", "upgrades");

/** @typedef {"old" | "new"} Release */

/**
 * The installations of this process, by folder. Cases that run at once share them.
 * @type {Map<string, Promise<string>>}
 */
const installations = new Map();

/**
 * @param {Application} app
 * @param {string} appFolder
 * @param {Release} release
 * @returns {Promise<string>} The folder that holds the release's programs.
 */
export function installRelease(app, appFolder, release) {
  const pinsFolder = path.join(appFolder, release);
  const installation = installations.get(pinsFolder) ?? install(app, appFolder, release);
  installations.set(pinsFolder, installation);
  return installation;
}

/**
 * @param {Application} app
 * @param {string} appFolder
 * @param {Release} release
 */
async function install(app, appFolder, release) {
  const name = `${path.basename(appFolder)}-${release}`;
  const pinsFolder = path.join(appFolder, release);
  const installer = existsSync(path.join(pinsFolder, PIP.pinsFile)) ? PIP : NPM;
  const pins = await fs.readFile(path.join(pinsFolder, installer.pinsFile));
  const hash = createHash("sha256").update(pins).digest("hex").slice(0, 12);
  const target = path.join(CACHE, `${name}-${hash}`);

  // The marker is written last, so an interrupted installation starts again.
  const marker = path.join(target, "installed");
  if (!existsSync(marker)) {
    console.error(`Installing ${name} in ${target}`);
    await fs.rm(target, { recursive: true, force: true });
    await fs.cp(pinsFolder, target, { recursive: true });
    await installer.install(target);
    await app.afterInstall?.(target, release);
    await fs.writeFile(marker, "");
  }
  return path.join(target, installer.programsFolder);
}

const PIP = {
  pinsFile: "requirements.txt",
  programsFolder: "venv/bin",
  /** @param {string} cwd */
  async install(cwd) {
    await execute("python3", ["-m", "venv", "venv"], { cwd });
    await execute("venv/bin/pip", ["install", "--quiet", "--no-deps", "--requirement", "requirements.txt"], { cwd });
  },
};

const NPM = {
  pinsFile: "package-lock.json",
  programsFolder: "node_modules/.bin",
  /** @param {string} cwd */
  async install(cwd) {
    await execute("npm", ["ci", "--ignore-scripts", "--no-audit", "--no-fund"], { cwd });
  },
};
