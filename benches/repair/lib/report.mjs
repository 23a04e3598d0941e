// Prints one line for each case, and the tally.

/**
 * @typedef {"repaired" | "missed" | "left" | "healthy" | "wrong" | "harmed" | "broke"} Outcome
 *
 * @typedef {object} Result
 * @property {Outcome} outcome
 * @property {string} [detail] What happened, in one line.
 * @property {string[]} [refusals] Why `heal` refused, from `refusalsOf`.
 *
 * @typedef {Result & {name: string, seconds: number}} TimedResult
 */

/** @type {Outcome[]} */
const OUTCOMES = ["repaired", "missed", "left", "healthy", "wrong", "harmed", "broke"];

/** A miss is a limit of the program. These outcomes are faults, of the program or of the benchmark. */
export const FAULTS = ["wrong", "harmed", "broke"];

/**
 * The reasons that `heal --json` gives for changing nothing. Of a reason in prose, only the first sentence is kept,
 * without its quoted names and numbers, so that equal reasons are counted together.
 * @param {{result?: string, reason?: string | null, refusals?: (string | {kind: string})[]} | null} heal
 * @returns {string[]}
 */
export function refusalsOf(heal) {
  if (heal === null || heal.result === "repaired" || heal.result === "healthy") {
    return [];
  }
  if (heal.refusals?.length) {
    const kinds = heal.refusals.map((refusal) => (typeof refusal === "string" ? refusal : refusal.kind));
    return [...new Set(kinds)];
  }
  if (heal.reason) {
    const [firstSentence] = heal.reason.split(/\. |\n/);
    return [firstSentence.replace(/"[^"]*"/g, '"…"').replace(/\d+/g, "N")];
  }
  return [];
}

/** @param {TimedResult} result */
export function printResult({ outcome, name, seconds, detail }) {
  const columns = [outcome.padEnd(8), `${seconds.toFixed(0)}s`.padStart(4), name];
  if (detail) {
    columns.push(detail.replace(/\s+/g, " "));
  }
  console.log(columns.join("  "));
}

/** @param {TimedResult[]} results */
export function tally(results) {
  const outcomes = Object.fromEntries(OUTCOMES.map((outcome) => [outcome, 0]));
  /** @type {Record<string, number>} */
  const refusals = {};
  let seconds = 0;
  for (const result of results) {
    outcomes[result.outcome] += 1;
    seconds += result.seconds;
    for (const reason of result.refusals ?? []) {
      refusals[reason] = (refusals[reason] ?? 0) + 1;
    }
  }
  return { cases: results.length, ...outcomes, seconds: Math.round(seconds), refusals };
}
