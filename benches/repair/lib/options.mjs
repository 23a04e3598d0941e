// The command line that the repair benchmarks share.
import path from "node:path";
import { parseArgs } from "node:util";

/**
 * @typedef {object} Options
 * @property {string} bin The absolute path of the program under test.
 * @property {string[]} globs The cases to run. No globs means all of them.
 * @property {boolean} list Whether to print the cases' names instead of running them.
 * @property {boolean} keep Whether to keep the workspaces.
 * @property {number} jobs How many cases run at once.
 * @property {Record<string, string | boolean | undefined>} extra The values of one benchmark's own options.
 */

/** @typedef {Record<string, {type: "string" | "boolean", default?: string | boolean}>} OptionTypes */

/** @type {OptionTypes} */
const SHARED = {
  bin: { type: "string", default: "target/debug/skillkeeper" },
  list: { type: "boolean", default: false },
  keep: { type: "boolean", default: false },
  jobs: { type: "string", default: "1" },
  help: { type: "boolean", default: false },
};

const SHARED_HELP = `  GLOB...      Run only the cases whose names match. * matches any text.
  --bin PATH   The program to test (default: target/debug/skillkeeper).
  --list       Print the names of the cases, and run nothing.
  --keep       Keep each case's workspace, and print its path.
  --jobs N     Run N cases at once (default: 1).`;

/**
 * Reads the command line. Exits after `--help` or a mistake.
 * @param {OptionTypes} [extraTypes] One benchmark's own options.
 * @param {string} [extraHelp] Their lines in the help.
 * @returns {Options}
 */
export function readOptions(extraTypes = {}, extraHelp = "") {
  const { values, positionals } = parseOrExit({ ...SHARED, ...extraTypes });
  const { bin, list, keep, jobs, help, ...extra } = values;
  if (help) {
    console.log(`Options:\n${SHARED_HELP}\n${extraHelp}`.trimEnd());
    process.exit(0);
  }
  if (!/^[1-9]\d*$/.test(String(jobs))) {
    exitWithMistake("--jobs needs a whole number of 1 or more.");
  }
  return {
    bin: path.resolve(String(bin)),
    globs: positionals,
    list: Boolean(list),
    keep: Boolean(keep),
    jobs: Number(jobs),
    extra,
  };
}

/**
 * Reports a mistake on the command line.
 * @param {string} message
 * @returns {never}
 */
export function exitWithMistake(message) {
  console.error(`${message}\nSee --help.`);
  process.exit(2);
}

/** @param {OptionTypes} options */
function parseOrExit(options) {
  try {
    return parseArgs({ options, allowPositionals: true });
  } catch (error) {
    return exitWithMistake(error instanceof Error ? error.message : String(error));
  }
}
