// Makes the cases of a skill from its changes and a seed.
import { withSynonym } from "../changes/combine.mjs";
import { Random } from "./random.mjs";

/** @import { Change, Variation } from "../changes/types.mjs" */
/** @import { Skill } from "./load.mjs" */
/** @import { CaseSet, Kits } from "./sets.mjs" */

/**
 * @typedef {object} Redesign
 * @property {string} name
 * @property {Skill} skill
 * @property {Kits} kits
 * @property {boolean} isRepairable
 * @property {Variation} variation
 */

/** One in this many changes of markup or flow comes with a synonym too. */
const SECOND_CHANGE_ODDS = 4;

/**
 * @param {Skill} skill
 * @param {CaseSet} set
 * @param {string} seed
 * @returns {Redesign[]}
 */
export function generateRedesigns(skill, set, seed) {
  /** @type {Redesign[]} */
  const redesigns = [];
  for (const [round, kitsInTurn] of set.rounds.entries()) {
    const firstTurn = new Random(`${seed} ${skill.id} ${round}`).below(kitsInTurn.length);
    for (const [index, listedChange] of skill.changes.entries()) {
      const random = new Random(`${seed} ${skill.id} ${round} ${index}`);
      const kits = kitsInTurn[(firstTurn + index) % kitsInTurn.length];
      const change = sometimesWithSynonym(listedChange, skill, random);
      const isRepairable = change.group !== "leave";
      const name = [isRepairable ? "fix" : "leave", skill.id, nameOf(kits), change.kind].join("/");
      redesigns.push({ name: unusedName(name, redesigns), skill, kits, isRepairable, variation: change.vary(random) });
    }
  }
  return redesigns;
}

/** @type {(change: Change, skill: Skill, random: Random) => Change} */
function sometimesWithSynonym(change, skill, random) {
  const synonyms = skill.changes.filter(({ kind }) => kind === "synonym");
  const canCombine = ["markup", "flow"].includes(change.group) && !change.kind.includes("+") && synonyms.length > 0;
  if (canCombine && random.below(SECOND_CHANGE_ODDS) === 0) {
    return withSynonym(change, random.pick(synonyms));
  }
  return change;
}

/** @param {Kits} kits */
function nameOf({ before, after }) {
  return before === after ? before : `${before}-to-${after}`;
}

/** @type {(name: string, redesigns: Redesign[]) => string} */
function unusedName(name, redesigns) {
  let candidate = name;
  for (let number = 2; redesigns.some((redesign) => redesign.name === candidate); number += 1) {
    candidate = `${name}-${number}`;
  }
  return candidate;
}
