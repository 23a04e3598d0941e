// One application on loopback. Its address and its data stay the same when the release changes.
import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync } from "node:fs";
import fs from "node:fs/promises";
import net from "node:net";
import path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { promisify } from "node:util";
import { installRelease } from "./releases.mjs";

/** @import { ChildProcess } from "node:child_process" */
/** @import { Application } from "./application.mjs" */
/** @import { Release } from "./releases.mjs" */

const execute = promisify(execFile);

export const HOST = "127.0.0.1";
const START_TIMEOUT_MS = 180_000;
const POLL_INTERVAL_MS = 200;

export class Site {
  /** @type {Release} */
  release = "old";
  #programsFolder = "";
  /** @type {ChildProcess | null} */
  #server = null;

  /**
   * Creates the data folder, with a copy of the application's `data/` if it has one.
   * @param {Application} app
   * @param {string} appFolder
   * @param {string} dataFolder
   */
  static async create(app, appFolder, dataFolder) {
    await fs.mkdir(dataFolder, { recursive: true });
    const seedFolder = path.join(appFolder, "data");
    if (existsSync(seedFolder)) {
      await fs.cp(seedFolder, dataFolder, { recursive: true });
    }
    const [port, secondPort] = await findFreePorts(2);
    return new Site(app, appFolder, dataFolder, port, secondPort);
  }

  /**
   * @param {Application} app
   * @param {string} appFolder
   * @param {string} dataFolder The working folder of the application's programs.
   * @param {number} port
   * @param {number} secondPort For an application that also speaks another protocol.
   */
  constructor(app, appFolder, dataFolder, port, secondPort) {
    this.app = app;
    this.appFolder = appFolder;
    this.dataFolder = dataFolder;
    this.port = port;
    this.secondPort = secondPort;
    this.url = `http://${HOST}:${port}`;
  }

  /**
   * Stops the running release, if there is one, and starts this one.
   * @param {Release} release
   */
  async start(release) {
    await this.stop();
    this.release = release;
    this.#programsFolder = await installRelease(this.app, this.appFolder, release);
    await this.app.beforeStart?.(this);

    const [program, ...args] = this.app.command(this);
    const log = await fs.open(path.join(this.dataFolder, `${release}.log`), "a");
    const server = spawn(program, args, { ...this.#processOptions(), stdio: ["ignore", log.fd, log.fd] });
    try {
      await once(server, "spawn");
    } finally {
      await log.close();
    }
    this.#server = server;

    await this.#waitUntilReady(server);
    await this.app.afterStart?.(this);
  }

  async stop() {
    const server = this.#server;
    this.#server = null;
    if (server !== null && isRunning(server)) {
      server.kill("SIGKILL");
      await once(server, "exit");
    }
  }

  /**
   * Runs one of the current release's programs in the data folder.
   * @param {string} program
   * @param {string[]} args
   * @returns {Promise<string>} Its standard output.
   */
  async execute(program, args) {
    const { stdout } = await execute(program, args, this.#processOptions());
    return stdout;
  }

  /**
   * Sends a request to the site, and throws unless it succeeds.
   * @param {string} urlPath
   * @param {RequestInit} [options]
   */
  async request(urlPath, options) {
    const response = await fetch(this.url + urlPath, options);
    if (!response.ok) {
      throw new Error(`${urlPath} responded with ${response.status}: ${await response.text()}`);
    }
    return response;
  }

  /**
   * @param {string} urlPath
   * @param {RequestInit} [options]
   * @returns {Promise<any>}
   */
  async requestJson(urlPath, options) {
    const response = await this.request(urlPath, options);
    return response.json();
  }

  #processOptions() {
    const PATH = [this.#programsFolder, process.env.PATH].join(path.delimiter);
    return { cwd: this.dataFolder, env: { PATH, HOME: this.dataFolder, LANG: "C.UTF-8", ...this.app.env?.(this) } };
  }

  /** @param {ChildProcess} server */
  async #waitUntilReady(server) {
    const deadline = Date.now() + START_TIMEOUT_MS;
    while (isRunning(server) && Date.now() < deadline) {
      try {
        const options = { headers: { accept: "text/html" }, signal: AbortSignal.timeout(START_TIMEOUT_MS) };
        const response = await this.request("/", options);
        await response.arrayBuffer();
        return;
      } catch {
        await sleep(POLL_INTERVAL_MS);
      }
    }
    throw new Error(`The ${this.release} release did not start. Use --keep, and read ${this.release}.log.`);
  }
}

/** @param {ChildProcess} child */
function isRunning(child) {
  return child.exitCode === null && child.signalCode === null;
}

/** @param {number} count */
async function findFreePorts(count) {
  const listeners = Array.from({ length: count }, () => net.createServer().listen(0, HOST));
  await Promise.all(listeners.map((listener) => once(listener, "listening")));
  const ports = listeners.map((listener) => /** @type {net.AddressInfo} */ (listener.address()).port);
  await Promise.all(listeners.map((listener) => once(listener.close(), "close")));
  return ports;
}
