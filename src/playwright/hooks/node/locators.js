// Remembers how each locator was built, and builds those that skillkeeper asks for.

const { fileURLToPath } = require("node:url");

/**
 * @typedef {{file: string, line: number, column: number}} Position
 * @typedef {{method: string, arguments: unknown[], position?: Position, selector?: string}} Link
 * @typedef {{root: any, links: Link[]}} Chain The calls that lead from a page or a frame to a locator.
 */

const BUILDERS = [
  "and",
  "contentFrame",
  "describe",
  "filter",
  "first",
  "frameLocator",
  "getByAltText",
  "getByLabel",
  "getByPlaceholder",
  "getByRole",
  "getByTestId",
  "getByText",
  "getByTitle",
  "last",
  "locator",
  "nth",
  "or",
  "owner",
  "visible",
];

/** How deep an argument's objects are described. Options are flat, apart from their patterns. */
const MAX_DEPTH = 2;

/** @type {WeakMap<object, Chain>} */
const chains = new WeakMap();

/** Playwright's builders call each other. Only the user's own call is a link. */
let isBuilding = false;

/** @param {any} prototype */
function trackBuilders(prototype) {
  for (const method of BUILDERS.filter((name) => typeof prototype[name] === "function")) {
    const original = prototype[method];
    prototype[method] = function (/** @type {unknown[]} */ ...values) {
      if (isBuilding) return original.apply(this, values);

      const locator = withoutTracking(() => original.apply(this, values));
      const { root, links } = chainOf(this);
      const link = {
        method,
        arguments: values.map((value) => describeValue(value)),
        position: callerPosition(),
        selector: locator._selector,
      };
      chains.set(locator, { root, links: [...links, link] });
      return locator;
    };
  }
}

/**
 * @template T
 * @param {() => T} work
 */
function withoutTracking(work) {
  const wasBuilding = isBuilding;
  isBuilding = true;
  try {
    return work();
  } finally {
    isBuilding = wasBuilding;
  }
}

/**
 * Returns the chain of a locator. That of a page or a frame is empty.
 * @param {object} owner
 * @returns {Chain}
 */
function chainOf(owner) {
  return chains.get(owner) ?? { root: owner, links: [] };
}

/**
 * @param {any} root
 * @param {Link[]} links
 */
function buildLocator(root, links) {
  return withoutTracking(() => {
    let locator = root;
    for (const link of links) locator = locator[link.method](...link.arguments.map(reviveValue));
    return locator;
  });
}

/**
 * Returns an argument as JSON. Whatever is not plain data becomes `true`.
 * @param {unknown} value
 * @returns {unknown}
 */
function describeValue(value, depth = 0) {
  if (value instanceof RegExp) return { pattern: value.source, ignoreCase: value.ignoreCase };
  if (typeof value === "function" || typeof value === "bigint") return true;
  if (typeof value !== "object" || value === null) return value;

  if (depth === MAX_DEPTH) return true;
  if (Array.isArray(value)) return value.map((item) => describeValue(item, depth + 1));
  if (Object.getPrototypeOf(value) !== Object.prototype) return true;
  return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, describeValue(item, depth + 1)]));
}

/**
 * @param {any} value
 * @returns {unknown}
 */
function reviveValue(value) {
  if (typeof value !== "object" || value === null) return value;
  if ("pattern" in value) return new RegExp(value.pattern, value.ignoreCase ? "i" : "");
  return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, reviveValue(item)]));
}

/**
 * Returns the place in the user's code from which Playwright is being called.
 * @returns {Position | undefined}
 */
function callerPosition() {
  const limit = Error.stackTraceLimit;
  Error.stackTraceLimit = 50;
  // Playwright maps the text of a stack back to the TypeScript that it compiled.
  const stack = new Error().stack ?? "";
  Error.stackTraceLimit = limit;

  for (const frame of stack.split("\n")) {
    const [, file, line, column] = /(?:\(|at (?:async )?)((?:file:)?\/.*):(\d+):(\d+)\)?$/.exec(frame) ?? [];
    if (file && !file.includes("/node_modules/")) {
      const path = file.startsWith("file:") ? fileURLToPath(file) : file;
      return { file: path, line: Number(line), column: Number(column) };
    }
  }
  return undefined;
}

module.exports = { buildLocator, callerPosition, chainOf, describeValue, trackBuilders };
