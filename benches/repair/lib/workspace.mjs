// A temporary workspace, and calls to the program under test.
import { execFile } from "node:child_process";
import fs from "node:fs/promises";
import os from "node:os";
import path from "node:path";

const CALL_TIMEOUT_MS = 15 * 60 * 1000;

/**
 * @typedef {object} Call
 * @property {number | null} code The exit code, or null if the program was stopped or did not start.
 * @property {any} json The last line of standard output, or null if that is not JSON.
 * @property {string} stderr
 */

export class Workspace {
  /**
   * @param {string} bin
   * @param {Record<string, string>} [env] More environment variables for each call, such as secrets.
   */
  static async create(bin, env = {}) {
    const folder = await fs.mkdtemp(path.join(os.tmpdir(), "skillkeeper-bench-"));
    return new Workspace(bin, folder, env);
  }

  /**
   * @param {string} bin
   * @param {string} folder
   * @param {Record<string, string>} env
   */
  constructor(bin, folder, env) {
    this.bin = bin;
    this.folder = folder;
    this.env = env;
  }

  /**
   * @param {string} file A path inside the workspace.
   * @param {string} text
   */
  async write(file, text) {
    const target = path.join(this.folder, file);
    await fs.mkdir(path.dirname(target), { recursive: true });
    await fs.writeFile(target, text);
  }

  /** @param {string} file A path inside the workspace. */
  read(file) {
    return fs.readFile(path.join(this.folder, file), "utf8");
  }

  /**
   * Copies a folder that holds a skill's files to `skills/<skill>`.
   * @param {string} skill
   * @param {string} source
   */
  copySkill(skill, source) {
    return fs.cp(source, path.join(this.folder, "skills", skill), { recursive: true });
  }

  /** @param {string} skill */
  check(skill) {
    return this.call(["check", skill]);
  }

  /** @param {string} skill */
  heal(skill) {
    return this.call(["heal", skill, "--no-model", "--apply"]);
  }

  /**
   * @param {string} skill
   * @param {Record<string, string>} inputs
   * @param {{commit?: boolean}} [options]
   */
  run(skill, inputs, { commit = false } = {}) {
    const args = ["run", skill];
    for (const [name, value] of Object.entries(inputs)) {
      args.push("--input", `${name}=${value}`);
    }
    if (commit) {
      args.push("--commit");
    }
    return this.call(args);
  }

  /**
   * Runs one command with `--json`, and adds what it printed to `calls.log` in the workspace.
   * @param {string[]} args
   * @returns {Promise<Call>}
   */
  async call(args) {
    const { code, stdout, stderr } = await execute(this.bin, ["-C", this.folder, ...args, "--json"], this.env);
    await fs.appendFile(path.join(this.folder, "calls.log"), `$ skillkeeper ${args.join(" ")}\n${stderr}${stdout}\n`);
    return { code, json: parseLastLine(stdout), stderr };
  }

  remove() {
    return fs.rm(this.folder, { recursive: true, force: true });
  }
}

/**
 * @param {string} program
 * @param {string[]} args
 * @param {Record<string, string>} env
 * @returns {Promise<{code: number | null, stdout: string, stderr: string}>}
 */
function execute(program, args, env) {
  const options = { env: { ...process.env, ...env }, timeout: CALL_TIMEOUT_MS, maxBuffer: 256 * 1024 * 1024 };
  return new Promise((resolve) => {
    execFile(program, args, options, (error, stdout, stderr) => {
      if (error === null) {
        resolve({ code: 0, stdout, stderr });
      } else if (typeof error.code === "number") {
        resolve({ code: error.code, stdout, stderr });
      } else {
        resolve({ code: null, stdout, stderr: `${stderr}${error.message}\n` });
      }
    });
  });
}

/** @param {string} stdout */
function parseLastLine(stdout) {
  try {
    return JSON.parse(stdout.trim().split("\n").at(-1) ?? "");
  } catch {
    return null;
  }
}
