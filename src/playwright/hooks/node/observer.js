// Holds each of a test's calls, and does with it what skillkeeper says.
//
// `../../protocol.rs` describes the messages. `../python` does the same for Python.

const Module = require("node:module");

const { Channel } = require("./channel.js");
const { buildLocator } = require("./locators.js");
const { browserSocket } = require("./relay.js");

/**
 * One call that a test has made.
 * @typedef {object} Call
 * @property {object} description What skillkeeper is told.
 * @property {any} [root] The page or the frame that the call is about.
 * @property {any} [locator] The locator that the call is about.
 * @property {(locator?: any) => Promise<any>} perform Makes the call, with another locator if given one.
 * @property {(result: any) => string | undefined} [errorIn] Finds a failure in what the call returned.
 * @property {boolean} [isWrite] Whether it is a request that may change something.
 * @property {number} [timeout] The call's own timeout.
 */

/** @typedef {{value?: any, error?: unknown}} Outcome */

/** The pages that have a handler for overlays. */
const pagesWithHandlers = new WeakSet();

/** @type {WeakMap<object, string | undefined>} */
const tabIds = new WeakMap();

/** Stands in for the test's details when the process is a plain script. */
const SCRIPT = {};

/** @type {WeakMap<object, Observer>} */
const observers = new WeakMap();

/** The connection of one test. */
class Observer {
  /** @param {any} testInfo */
  constructor(testInfo) {
    this.testInfo = testInfo;
    this.channel = new Channel();

    /** Whether a call is held. A call that is made meanwhile is not, or the two could wait for each other. */
    this.isBusy = false;

    this.hasReportedFailure = false;

    /** @type {Call | undefined} */
    this.latestCall = undefined;

    /** @type {any} */
    this.latestRoot = undefined;

    const key = testInfo === SCRIPT ? "" : [testInfo.project.name, ...testInfo.titlePath].join(" › ");
    this.channel.send({ type: "test", key });

    /** @type {"unknown" | "ignore" | "check" | "trial" | "refuse"} */
    this.mode = "unknown";
    this.greeting = this.channel.receive().then((reply) => {
      this.mode = reply?.mode ?? "ignore";
    });
  }

  /** @param {Call} call */
  async observe(call) {
    if (this.mode === "ignore") return call.perform();
    if (this.isBusy) {
      await this.greeting;
      if (this.mode === "refuse" || (this.mode === "trial" && call.isWrite)) throw stopped();
      return call.perform();
    }

    this.isBusy = true;
    /** @type {Outcome | undefined} */
    let outcome;
    try {
      outcome = await this.hold(call);
    } finally {
      this.isBusy = false;
    }

    if (!outcome) return call.perform();
    if ("error" in outcome) throw outcome.error;
    return outcome.value;
  }

  /**
   * Returns what came of a call, or nothing if skillkeeper has left it to the test.
   * @param {Call} call
   */
  async hold(call) {
    await this.greeting;
    if (this.mode === "refuse") throw stopped();
    if (this.hasFailed()) await this.reportClosing();
    if (this.mode === "ignore") return undefined;

    this.latestCall = call;
    this.latestRoot = call.root ?? this.latestRoot;
    if (this.mode === "trial") this.testInfo.setTimeout?.(0);

    const tab = call.root && (await tabIdOf(pageOf(call.root)));
    this.channel.send({ type: "call", ...call.description, tab, browser: browserSocket() });
    return this.obey(call);
  }

  hasFailed() {
    return this.testInfo.errors?.length > 0 || this.testInfo.status === "timedOut";
  }

  /** Gives skillkeeper a last look at the page, before it is closed or after the test has failed. */
  async reportClosing() {
    const hasFailed = this.hasFailed();
    const isObserved = this.mode === "check" || this.mode === "trial";
    if (!isObserved || this.hasReportedFailure || (this.isBusy && !hasFailed)) return;

    this.hasReportedFailure = hasFailed;
    const error = hasFailed ? { message: this.testInfo.errors[0]?.message ?? "" } : undefined;
    this.channel.send({ type: "closing", hasFailed, error });
    await this.obey(this.latestCall);
  }

  /**
   * Follows skillkeeper's commands until one lets the test go on.
   * @param {Call | undefined} call
   * @returns {Promise<Outcome | undefined>}
   */
  async obey(call) {
    /** @type {Outcome | undefined} */
    let outcome;
    for (;;) {
      const command = await this.channel.receive();
      if (!command && this.mode === "trial") throw stopped();
      if (!command) {
        this.mode = "ignore";
        return outcome;
      }

      if (command.type === "abort") throw stopped();
      if (command.type === "resume") {
        this.extendTimeout(command.lostMs);
        return outcome ?? {};
      }

      const result = await outcomeOf(withLimit(this.execute(command, call), command.limitMs));
      const isOwnResult = command.type === "perform" || (command.type === "wait" && "error" in result);
      if (isOwnResult) outcome = result;
      this.channel.send(replyFor(result, command.type === "perform" ? call : undefined));
    }
  }

  /**
   * @param {any} command
   * @param {Call | undefined} call
   */
  async execute(command, call) {
    const root = this.latestRoot;
    const other = command.links && buildLocator(root, command.links);

    switch (command.type) {
      case "find":
        return markMatches(other ?? call?.locator, command.event, pageOf(root));
      case "wait":
        return call?.locator.first().waitFor({ state: "attached", timeout: call.timeout });
      case "perform":
        return call?.perform(other);
      default: {
        const page = pageOf(root);
        const receiver = command.isKeyboard ? page.keyboard : (other ?? page);
        return receiver[command.method](...command.arguments);
      }
    }
  }

  /**
   * Gives the test back the time that skillkeeper has taken.
   * @param {number} lostMs
   */
  extendTimeout(lostMs) {
    if (this.testInfo.timeout > 0 && !this.hasFailed()) this.testInfo.setTimeout(this.testInfo.timeout + lostMs);
  }
}

function stopped() {
  return new Error("skillkeeper has stopped this test");
}

/**
 * @param {Promise<unknown>} work
 * @returns {Promise<Outcome>}
 */
async function outcomeOf(work) {
  try {
    return { value: await work };
  } catch (error) {
    return { error };
  }
}

/**
 * In a trial the test has no timeout, so a call may have none either.
 * @param {Promise<unknown>} work
 * @param {number | null | undefined} limitMs
 */
function withLimit(work, limitMs) {
  if (!limitMs) return work;
  return new Promise((resolve, reject) => {
    const timer = setTimeout(() => reject(new Error(`Timeout ${limitMs}ms exceeded.`)), limitMs);
    work.then(resolve, reject).finally(() => clearTimeout(timer));
  });
}

/**
 * @param {Outcome} outcome
 * @param {Call | undefined} call The call that gave the outcome, if it was the test's own.
 */
function replyFor(outcome, call) {
  if ("error" in outcome) {
    return { type: "done", error: outcome.error instanceof Error ? outcome.error.message : String(outcome.error) };
  }
  const status = typeof outcome.value?.status === "function" ? outcome.value.status() : undefined;
  return { type: "done", error: call?.errorIn?.(outcome.value), status };
}

/**
 * Sends an event to each match of a locator, by which skillkeeper's page scripts know them.
 * @param {any} locator
 * @param {string} event
 * @param {any} page
 */
async function markMatches(locator, event, page) {
  // Playwright runs its handlers for overlays before it waits for something.
  if (pagesWithHandlers.has(page)) await page.locator(":root").waitFor({ state: "attached" });

  await locator.evaluateAll((/** @type {EventTarget[]} */ elements, /** @type {string} */ name) => {
    for (const element of elements) element.dispatchEvent(new Event(name, { composed: true }));
  }, event);
}

/** @param {any} root A page or a frame. */
function pageOf(root) {
  return typeof root.page === "function" ? root.page() : root;
}

/**
 * Returns Chromium's id for a page. Other browsers have none.
 * @param {any} page
 */
async function tabIdOf(page) {
  if (!tabIds.has(page)) {
    const outcome = await outcomeOf(askForTabId(page));
    tabIds.set(page, outcome.value);
  }
  return tabIds.get(page);
}

/** @param {any} page */
async function askForTabId(page) {
  const session = await page.context().newCDPSession(page);
  const { targetInfo } = await session.send("Target.getTargetInfo");
  await session.detach();
  return targetInfo.targetId;
}

/** @type {any} */
let testApi;

/** Returns the details of the running test. There are none between tests, or in a global setup. */
function currentTest() {
  if (process.env.SKILLKEEPER_IS_SCRIPT) return SCRIPT;

  const modules = Reflect.get(Module, "_cache");
  testApi ??= modules[Object.keys(modules).find((path) => path.endsWith("/playwright/lib/index.js")) ?? ""]?.exports;
  try {
    return testApi?.test.info();
  } catch {
    return undefined;
  }
}

/** @param {Call} call */
function observe(call) {
  const testInfo = currentTest();
  if (!testInfo) return call.perform();

  const observer = observers.get(testInfo) ?? new Observer(testInfo);
  observers.set(testInfo, observer);
  return observer.observe(call);
}

/** Returns the observer of the running test, if that test has made a call. */
function currentObserver() {
  return observers.get(currentTest() ?? {});
}

module.exports = { currentObserver, observe, pagesWithHandlers };
