#!/usr/bin/env node
// Measures `skillkeeper heal` on real upgrades of real applications. See README.md.
import { readOptions } from "../lib/options.mjs";
import { runSuite } from "../lib/suite.mjs";
import { loadSkills } from "./application.mjs";
import { healTest } from "./heal-test.mjs";
import { selfTest } from "./self-test.mjs";
import { upgradeAndTest } from "./upgrade.mjs";

/** @import { Case } from "../lib/suite.mjs" */

const options = readOptions(
  { "self-test": { type: "boolean", default: false } },
  "  --self-test  Test the cases themselves: use each solution instead of calling heal.",
);
const test = options.extra["self-test"] ? selfTest : healTest;
const skills = await loadSkills();

/** @type {Case[]} */
const cases = skills.map((skill) => ({
  name: skill.id,
  run: (workspace) => upgradeAndTest(skill, workspace, test),
}));
await runSuite(cases, options);
