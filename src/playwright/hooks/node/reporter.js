// A reporter for Playwright Test, which tells skillkeeper of each test and its result.

const { Channel } = require("./channel.js");

/** @typedef {import("@playwright/test/reporter").Suite} Suite */
/** @typedef {import("@playwright/test/reporter").TestCase} TestCase */
/** @typedef {import("@playwright/test/reporter").TestError} TestError */
/** @typedef {import("@playwright/test/reporter").TestResult} TestResult */
/** @typedef {import("@playwright/test/reporter").TestStep} TestStep */

/** How much of what a web server has printed is reported if it does not start. */
const MAX_SERVER_OUTPUT = 2000;

class Reporter {
  constructor() {
    this.channel = new Channel();
    this.channel.send({ type: "reporter" });
    this.serverOutput = "";
  }

  printsToStdio() {
    return true;
  }

  /**
   * @param {unknown} _config
   * @param {Suite} root
   */
  onBegin(_config, root) {
    const tests = root.allTests().map((test) => describeTest(test, root));
    this.channel.send({ type: "listed", tests });
  }

  /** @param {TestCase} test */
  onTestBegin(test) {
    this.channel.send({ type: "began", key: keyOf(test) });
  }

  /**
   * @param {TestCase} test
   * @param {TestResult} result
   */
  onTestEnd(test, result) {
    this.channel.send({
      type: "ended",
      key: keyOf(test),
      status: statusOf(test, result),
      errors: result.status === "skipped" ? reasonsToSkip(test) : result.errors.map(describeError),
      hasAssertion: result.steps.some(hasAssertion),
      durationMs: Math.max(Math.round(result.duration), 0),
      stdout: result.stdout.join(""),
      stderr: result.stderr.join(""),
      trace: result.attachments.find((attachment) => attachment.name === "trace")?.path,
    });
  }

  /**
   * @param {string | Buffer} chunk
   * @param {TestCase | undefined} test
   */
  onStdErr(chunk, test) {
    if (!test) this.serverOutput = (this.serverOutput + chunk).slice(-MAX_SERVER_OUTPUT);
  }

  /** @param {TestError} error */
  onError(error) {
    const described = describeError(error);
    if (described.message.includes("config.webServer")) described.message += `\n${this.serverOutput}`;
    this.channel.send({ type: "error", ...described });
  }

  onExit() {
    return this.channel.close();
  }
}

/**
 * Returns the names of a test's project, file and groups, and its title.
 * @param {TestCase} test
 */
function keyOf(test) {
  return test.titlePath().slice(1).join(" › ");
}

/**
 * @param {TestCase} test
 * @param {Suite} root
 */
function describeTest(test, root) {
  const [_root, project, , ...titles] = test.titlePath();
  const use = test.parent.project()?.use;
  return {
    key: keyOf(test),
    project,
    file: test.location.file,
    line: test.location.line,
    title: test.title,
    groups: titles.slice(0, -1),
    // Before version 1.42, a tag could only be part of a title.
    tags: test.tags ?? titles.join(" ").match(/@\S+/g) ?? [],
    browser: use?.browserName ?? use?.defaultBrowserType ?? "chromium",
    baseUrl: use?.baseURL,
    setup: setupOf(test.parent.project()?.name, root).map(keyOf),
    earlier: earlierInSerialGroup(test).map(keyOf),
  };
}

/**
 * Returns the tests that Playwright runs by itself before and after those of a project.
 * @param {string | undefined} name
 * @param {Suite} root
 */
function setupOf(name, root) {
  const names = new Set([name]);
  const suites = [];
  for (const current of names) {
    const suite = root.suites.find((project) => project.title === current);
    if (!suite) continue;
    if (current !== name) suites.push(suite);

    const { dependencies = [], teardown } = suite.project() ?? {};
    for (const dependency of dependencies) names.add(dependency);
    if (teardown) names.add(teardown);
  }
  return suites.flatMap((suite) => suite.allTests());
}

/**
 * Returns the tests that must have run before this one, because their group is serial.
 * @param {TestCase} test
 */
function earlierInSerialGroup(test) {
  /** @type {TestCase[]} */
  let group = [];
  for (let suite = /** @type {Suite | undefined} */ (test.parent); suite; suite = suite.parent) {
    // The mode has no public name.
    if (Reflect.get(suite, "_parallelMode") === "serial") group = suite.allTests();
  }
  return group.slice(0, Math.max(group.indexOf(test), 0));
}

/**
 * @param {TestCase} test
 * @param {TestResult} result
 */
function statusOf(test, result) {
  if (result.status === "skipped" || result.status === "interrupted") return result.status;
  if (result.status === test.expectedStatus) return "passed";
  return result.status === "timedOut" ? "timed_out" : "failed";
}

/**
 * @param {TestStep} step
 * @returns {boolean}
 */
function hasAssertion(step) {
  return step.category === "expect" || step.steps.some(hasAssertion);
}

/** @param {TestCase} test */
function reasonsToSkip(test) {
  const skips = test.annotations.filter(({ type }) => type === "skip" || type === "fixme");
  return skips.map(({ description }) => ({ message: description ?? "" }));
}

/** @param {TestError} error */
function describeError(error) {
  return { message: error.message ?? error.value ?? "", position: error.location };
}

module.exports = Reporter;
