// Lists or runs the cases of a benchmark.
import { existsSync } from "node:fs";
import { exitWithMistake } from "./options.mjs";
import { mapWithLimit } from "./pool.mjs";
import { FAULTS, printResult, tally } from "./report.mjs";
import { selectCases } from "./select.mjs";
import { Workspace } from "./workspace.mjs";

/** @import { Options } from "./options.mjs" */
/** @import { Result, TimedResult } from "./report.mjs" */

/**
 * @typedef {object} Case
 * @property {string} name
 * @property {(workspace: Workspace) => Promise<Result>} run Gets an empty workspace. If it throws, the case broke.
 */

/**
 * Prints a line for each selected case and then the tally, as JSON. The exit code is 1 if any outcome is a fault.
 * @param {Case[]} cases
 * @param {Options} options
 */
export async function runSuite(cases, options) {
  const selected = selectCases(cases, options.globs);
  if (selected.length === 0) {
    exitWithMistake("No case matches.");
  }
  if (options.list) {
    console.log(selected.map(({ name }) => name).join("\n"));
    return;
  }
  if (!existsSync(options.bin)) {
    exitWithMistake(`${options.bin} does not exist. Build it, or name another program with --bin.`);
  }

  const results = await mapWithLimit(selected, options.jobs, (oneCase) => runCase(oneCase, options));
  console.log(JSON.stringify(tally(results)));
  if (results.some(({ outcome }) => FAULTS.includes(outcome))) {
    process.exitCode = 1;
  }
}

/**
 * @param {Case} oneCase
 * @param {Options} options
 * @returns {Promise<TimedResult>}
 */
async function runCase(oneCase, options) {
  const started = performance.now();
  const workspace = await Workspace.create(options.bin);

  /** @type {Result} */
  let result;
  try {
    result = await oneCase.run(workspace);
  } catch (error) {
    result = { outcome: "broke", detail: error instanceof Error ? error.message : String(error) };
  }

  if (options.keep) {
    result.detail = `${result.detail ?? ""} (kept in ${workspace.folder})`.trimStart();
  } else {
    await workspace.remove();
  }

  const timed = { ...result, name: oneCase.name, seconds: (performance.now() - started) / 1000 };
  printResult(timed);
  return timed;
}
