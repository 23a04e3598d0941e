// Lets skillkeeper attach to a Chromium that Playwright has started.
//
// Playwright owns the browser's only pipe, and a debugging port would be open to every user of the
// machine. So skillkeeper gets a session of its own on that pipe, through a socket in a private folder.

const childProcess = require("node:child_process");
const net = require("node:net");
const path = require("node:path");
const { PassThrough } = require("node:stream");

const { RUN_FOLDER } = require("./channel.js");

// The descriptors on which Chromium reads commands and writes responses.
const TO_BROWSER = 3;
const FROM_BROWSER = 4;

/** Playwright counts its commands up from 1, so it never uses these ids. */
const ATTACH_ID = 2_000_000_001;
const DETACH_ID = 2_000_000_002;

/** The page scripts read roles and names through this feature. */
const ROLES_FLAG = "--enable-blink-features=ComputedAccessibilityInfo";

/** Shares one browser's pipe between Playwright and at most one client. */
class Relay {
  /** @param {any} browser The browser's process. */
  constructor(browser) {
    this.toBrowser = browser.stdio[TO_BROWSER];
    this.toPlaywright = new PassThrough();

    /** @type {net.Socket | undefined} */
    this.client = undefined;

    /** The client's session with the browser itself. */
    this.rootSession = "";

    /** The sessions whose messages Playwright must not get. */
    this.sessions = new Set();

    const fromBrowser = browser.stdio[FROM_BROWSER];
    browser.stdio[FROM_BROWSER] = this.toPlaywright;
    onEachMessage(fromBrowser, (text) => this.route(text));
    fromBrowser.on("close", () => {
      this.toPlaywright.end();
      this.client?.destroy();
    });
  }

  /** @param {net.Socket} client */
  accept(client) {
    this.client?.destroy();
    this.client = client;
    client.unref();
    client.on("error", () => client.destroy());
    this.send({ id: ATTACH_ID, method: "Target.attachToBrowserTarget" });
  }

  /** @param {string} sessionId */
  startSession(sessionId) {
    this.rootSession = sessionId;
    this.sessions.add(sessionId);

    if (!this.client) return;
    onEachMessage(this.client, (text) => this.send({ sessionId, ...JSON.parse(text) }));
    this.client.on("close", () => {
      this.send({ id: DETACH_ID, method: "Target.detachFromTarget", params: { sessionId } });
    });
  }

  /** @param {object} message */
  send(message) {
    if (this.toBrowser.writable) this.toBrowser.write(`${JSON.stringify(message)}\0`);
  }

  /** @param {string} text A message from the browser. */
  route(text) {
    const message = JSON.parse(text);
    const isOnRoot = message.sessionId === undefined;

    if (isOnRoot && message.id === ATTACH_ID) {
      if (message.result) this.startSession(message.result.sessionId);
    } else if (this.sessions.has(message.sessionId)) {
      this.sendToClient(message);
    } else if (!(isOnRoot && message.id === DETACH_ID)) {
      this.toPlaywright.write(`${text}\0`);
    }
  }

  /** @param {any} message */
  sendToClient(message) {
    if (message.method === "Target.attachedToTarget") this.sessions.add(message.params.sessionId);
    if (message.sessionId === this.rootSession) message.sessionId = undefined;
    if (this.client?.writable) this.client.write(`${JSON.stringify(message)}\0`);
  }
}

/**
 * Calls `handle` with each message of a stream. A message ends with a zero byte.
 * @param {import("node:stream").Readable} stream
 * @param {(text: string) => void} handle
 */
function onEachMessage(stream, handle) {
  let unfinished = "";
  stream.setEncoding("utf8");
  stream.on("data", (/** @type {string} */ chunk) => {
    const [first, ...later] = chunk.split("\0");
    unfinished += first;
    for (const piece of later) {
      handle(unfinished);
      unfinished = piece;
    }
  });
}

/** Gives each Chromium that this process starts a relay. The latest one has the socket. */
function relayNewBrowsers() {
  const spawn = childProcess.spawn;

  /** @type {net.Server | undefined} */
  let server;

  /**
   * @param {string} program
   * @param {any[]} rest
   */
  const spawnWithRelay = (program, ...rest) => {
    const [flags, options] = rest;
    if (!Array.isArray(flags) || !flags.includes("--remote-debugging-pipe")) return spawn(program, ...rest);

    const browser = spawn(program, [ROLES_FLAG, ...flags], options);
    if (!browser.pid) return browser;

    const relay = new Relay(browser);
    server?.close();
    server = net.createServer((client) => relay.accept(client));
    server.on("error", () => server?.close());
    server.listen(browserSocket()).unref();
    return browser;
  };
  Reflect.set(childProcess, "spawn", spawnWithRelay);
}

/** Returns the socket of this process's browser. A Python test names the one of its driver. */
function browserSocket() {
  return process.env.SKILLKEEPER_BROWSER_SOCKET ?? path.join(RUN_FOLDER, `browser-${process.pid}.sock`);
}

module.exports = { browserSocket, relayNewBrowsers };
