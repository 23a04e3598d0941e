// Edits of a route, with which a change says how a person would repair it.

/** @typedef {Record<string, string | boolean>} Step */
/** @typedef {(step: Step) => Step | Step[]} RouteEdit Gets each step, and returns what takes its place. */

/**
 * A step's first key is its verb, and that key's value is its target.
 * @param {Step} step
 */
export function targetOf(step) {
  return String(Object.values(step)[0]);
}

/** @type {(step: Step, target: string) => Step} */
export function withTarget(step, target) {
  const [verb] = Object.keys(step);
  return { ...step, [verb]: target };
}

/**
 * Replaces the steps whose target quotes `label`.
 * @type {(label: string, replace: RouteEdit) => RouteEdit}
 */
export function atLabel(label, replace) {
  return (step) => (targetOf(step).includes(`"${label}"`) ? replace(step) : step);
}

/**
 * Replaces the step that reads `output`.
 * @type {(output: string, replace: RouteEdit) => RouteEdit}
 */
export function atOutput(output, replace) {
  return (step) => (step.as === output ? replace(step) : step);
}

/**
 * Replaces text in every target.
 * @type {(replacements: Record<string, string>) => RouteEdit}
 */
export function inTargets(replacements) {
  return (step) => {
    let target = targetOf(step);
    for (const [old, replacement] of Object.entries(replacements)) {
      target = target.replaceAll(old, () => replacement);
    }
    return withTarget(step, target);
  };
}

/**
 * Replaces the words that targets quote, and the options that steps select.
 * @type {(words: Record<string, string>) => RouteEdit}
 */
export function inWords(words) {
  return (step) => {
    const target = targetOf(step).replace(/(["'])([^"']*)\1/g, (_, quote, old) => quote + (words[old] ?? old) + quote);
    const reworded = withTarget(step, target);
    if (step.select) {
      reworded.with = words[String(step.with)] ?? step.with;
    }
    return reworded;
  };
}

/**
 * The part of a target that names the enclosing element, such as `row holds "7" >> `, if there is one.
 * @param {Step} step
 */
export function scopeOf(step) {
  return targetOf(step).match(/^.*>> /)?.[0] ?? "";
}

/**
 * A target for the text that follows a label, in any kit.
 * @param {string} label
 */
export function textAfter(label) {
  return `xpath "(//*[text()='${label}'])[last()]/following::span[text()][1]"`;
}
