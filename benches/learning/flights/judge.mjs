#!/usr/bin/env node
// Runs a workspace's `flights` skill with several inputs, and compares its outputs with the timetable. See ../README.md.
import { spawnSync } from "node:child_process";
import { parseArgs } from "node:util";
import { nextSaturday } from "./days.mjs";
import { mistakes } from "./truth.mjs";

/** @import { Inputs } from "./truth.mjs" */

/**
 * The inputs in check.yaml.
 * @type {Inputs}
 */
const CONTRACT = { from: "Oslo", to: "Lisbon", limit: "250", date: nextSaturday() };

/**
 * The inputs that each run replaces.
 * @type {Partial<Inputs>[]}
 */
const RUNS = [
  {},
  { from: "Berlin", to: "Rome", limit: "200" },
  { from: "Vienna", to: "Oslo", limit: "380" },
  { from: "Barcelona", to: "Copenhagen", limit: "290" },
  // At most 28 days ahead, so it is in the two months that the calendar opens with, whatever day the judge runs.
  { date: nextSaturday(3) },
];

const { bin, workspace, site } = readOptions();
for (const replaced of RUNS) {
  const inputs = { ...CONTRACT, ...replaced };
  const { outputs, failure } = run(replaced);
  const problems = outputs ? mistakes(inputs, outputs) : [failure];
  const job = `${inputs.from} to ${inputs.to} on ${inputs.date}, under ${inputs.limit}`;
  if (problems.length === 0) {
    console.log(`right  ${job}`);
  } else {
    console.log(`wrong  ${job}: ${problems.join(" ")}`);
    process.exitCode = 1;
  }
}

/**
 * @param {Partial<Inputs>} replaced
 * @returns {{outputs?: Record<string, unknown>, failure?: string}}
 */
function run(replaced) {
  const inputs = Object.entries(replaced).flatMap(([name, value]) => ["--input", `${name}=${value}`]);
  const { error, status, signal, stdout, stderr } = spawnSync(
    bin,
    ["-C", workspace, "run", "flights", ...inputs, "--json"],
    { env: { ...process.env, SITE_URL: site }, encoding: "utf8" },
  );
  if (error) {
    return { failure: error.message };
  }
  const printed = (stdout || stderr).replace(/\s+/g, " ").trim();
  if (status !== 0) {
    return { failure: `The run ended with ${status ?? signal}. ${printed}` };
  }
  try {
    return { outputs: JSON.parse(stdout).outputs ?? {} };
  } catch {
    return { failure: `The run printed no JSON. ${printed}` };
  }
}

/** Reads the command line. Exits after a mistake. */
function readOptions() {
  try {
    const { bin, workspace, site } = parseArgs({
      options: { bin: { type: "string" }, workspace: { type: "string" }, site: { type: "string" } },
    }).values;
    if (bin && workspace && site) {
      return { bin, workspace, site };
    }
  } catch (error) {
    console.error(error instanceof Error ? error.message : error);
  }
  console.error("Usage: node judge.mjs --bin PROGRAM --workspace DIR --site URL");
  return process.exit(2);
}
