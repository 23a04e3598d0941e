// Changes of markup, all of which can be repaired. Each takes the targets that it breaks, with their replacements.
import { stack } from "../ui/widgets.mjs";
import { inTargets, targetOf, withTarget } from "./routes.mjs";

/** @import { Edit } from "../ui/edits.mjs" */
/** @import { Change } from "./types.mjs" */

/** @typedef {Record<string, string>} Replacements */

/** @type {(kind: string, edits: Edit[], replacements: Replacements) => Change} */
function markupChange(kind, edits, replacements) {
  return { kind, group: "markup", vary: () => ({ edits, solution: [inTargets(replacements)] }) };
}

/**
 * Removes every test id, class and id of the application's own.
 * @type {(replacements: Replacements) => Change}
 */
export function hooksStripped(replacements) {
  return markupChange("hooks-stripped", [{ edit: "stripHooks" }], replacements);
}

/**
 * Gives every test id, class and id of the application's own a generated name.
 * @type {(replacements: Replacements) => Change}
 */
export function hooksRenamed(replacements) {
  return {
    kind: "hooks-renamed",
    group: "markup",
    vary: (random) => ({
      edits: [{ edit: "renameHooks", salt: random.below(1_000_000) }],
      solution: [inTargets(replacements)],
    }),
  };
}

/**
 * Puts two more elements around each cell's content, and around each labelled value.
 * @type {(replacements: Replacements) => Change}
 */
export function wrapped(replacements) {
  /** @type {Edit} */
  const edit = { edit: "wrapChildren", where: { type: "entry" }, wrapper: stack([]) };
  return markupChange("wrapped", [edit, edit], replacements);
}

/** @type {(replacements: Replacements) => Change} */
export function columnsReordered(replacements) {
  return markupChange("columns-reordered", [{ edit: "reverseChildren", where: { type: "record" } }], replacements);
}

/** @type {(replacements: Replacements) => Change} */
export function sectionsMoved(replacements) {
  return markupChange("sections-moved", [{ edit: "reverseChildren", where: { type: "page" } }], replacements);
}

/**
 * Draws each row of every table as a card. Only targets that name no row or column need replacements.
 * @param {Replacements} [replacements]
 * @returns {Change}
 */
export function tableToCards(replacements = {}) {
  return {
    kind: "table-to-cards",
    group: "markup",
    vary: () => ({
      edits: [{ edit: "update", where: { type: "table" }, set: { look: "cards" } }],
      solution: [inTargets(replacements), (step) => withTarget(step, targetInCards(targetOf(step)))],
    }),
  };
}

/** @param {string} target */
function targetInCards(target) {
  return target.replace(/^row /, "listitem ").replace("cell under", "definition near");
}

/**
 * Draws a checkbox as a switch.
 * @param {string} label
 */
export function checkboxToSwitch(label) {
  return markupChange("checkbox-to-switch", [{ edit: "update", where: { label }, set: { look: "switch" } }], {
    [`checkbox "${label}"`]: `switch "${label}"`,
  });
}
