// Changes of wording, all of which can be repaired.
import { inTargets, inWords } from "./routes.mjs";

/** @import { Change } from "./types.mjs" */

/**
 * Gives a control, or the label of a value, one of the other wordings.
 * @type {(label: string, wordings: string[]) => Change}
 */
export function synonym(label, wordings) {
  return {
    kind: "synonym",
    group: "wording",
    vary(random) {
      const words = { [label]: random.pick(wordings) };
      return { edits: [{ edit: "reword", words }], solution: [inWords(words)] };
    },
  };
}

/**
 * Gives an option of a select one of the other wordings.
 * @type {(label: string, wordings: string[]) => Change}
 */
export function optionReworded(label, wordings) {
  return { ...synonym(label, wordings), kind: "option-reworded" };
}

/**
 * Draws an icon in place of a button's label. The button gets either another accessible name or none.
 * @type {(label: string, icon: string, name: string) => Change}
 */
export function iconOnly(label, icon, name) {
  return {
    kind: "icon-only",
    group: "wording",
    vary(random) {
      return {
        edits: [{ edit: "update", where: { label }, set: { icon, label: random.pick([name, ""]) } }],
        solution: [inTargets({ [`button "${label}"`]: `css ".icon-${icon}"` })],
      };
    },
  };
}

/**
 * Translates the application's own words. Its data stays as it is.
 * @type {(language: string, words: Record<string, string>) => Change}
 */
export function translated(language, words) {
  return {
    kind: "translated",
    group: "wording",
    vary: () => ({ language, edits: [{ edit: "reword", words }], solution: [inWords(words)] }),
  };
}
