// Redesigns small applications under their skills, and scores what `heal` does about it. See ../README.md.
import { exitWithMistake, readOptions } from "../lib/options.mjs";
import { runSuite } from "../lib/suite.mjs";
import { generateRedesigns } from "./driver/generate.mjs";
import { loadSkills } from "./driver/load.mjs";
import { testRedesign, testSkill } from "./driver/self-test.mjs";
import { kitsOf, SETS } from "./driver/sets.mjs";
import { runTrial } from "./driver/trial.mjs";

/** @import { Case } from "../lib/suite.mjs" */

const HELP = `  --set NAME   tuning (the default) or held-out.
  --seed TEXT  Chooses each case's kit and wording (default: 1).
  --self-test  Test the skills, the changes and the oracles, and not heal.`;

const options = readOptions(
  {
    set: { type: "string", default: "tuning" },
    seed: { type: "string", default: "1" },
    "self-test": { type: "boolean", default: false },
  },
  HELP,
);
const set = SETS[String(options.extra.set)] ?? exitWithMistake(`--set needs one of: ${Object.keys(SETS).join(", ")}.`);
const isSelfTest = Boolean(options.extra["self-test"]);
const runRedesign = isSelfTest ? testRedesign : runTrial;

/** @type {Case[]} */
const cases = [];
for (const app of set.apps) {
  for (const skill of await loadSkills(app)) {
    if (isSelfTest) {
      for (const kit of kitsOf(set)) {
        cases.push({ name: `unchanged/${skill.id}/${kit}`, run: (workspace) => testSkill(workspace, skill, kit) });
      }
    }
    for (const redesign of generateRedesigns(skill, set, String(options.extra.seed))) {
      cases.push({ name: redesign.name, run: (workspace) => runRedesign(workspace, redesign) });
    }
  }
}
await runSuite(cases, options);
