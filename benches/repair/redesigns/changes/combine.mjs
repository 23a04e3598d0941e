// Changes in two places.

/** @import { Change } from "./types.mjs" */

/**
 * Adds a synonym to a change. The synonym comes second, because the change finds its widgets by their old labels.
 * @type {(change: Change, synonym: Change) => Change}
 */
export function withSynonym(change, synonym) {
  return {
    kind: `${change.kind}+${synonym.kind}`,
    group: change.group,
    vary(random) {
      const first = change.vary(random);
      const second = synonym.vary(random);
      return {
        ...first,
        edits: [...(first.edits ?? []), ...(second.edits ?? [])],
        solution: [...(first.solution ?? []), ...(second.solution ?? [])],
      };
    },
  };
}
