// Chooses cases by name.

/**
 * Keeps the cases whose names match one of the globs, or all of them if there are no globs.
 * @template {{name: string}} Case
 * @param {Case[]} cases
 * @param {string[]} globs `*` matches any text, including slashes.
 * @returns {Case[]}
 */
export function selectCases(cases, globs) {
  if (globs.length === 0) {
    return cases;
  }
  const patterns = globs.map(globToPattern);
  return cases.filter(({ name }) => patterns.some((pattern) => pattern.test(name)));
}

/** @param {string} glob */
function globToPattern(glob) {
  const literalParts = glob.split("*").map((part) => part.replace(/[.+?^${}()|[\]\\]/g, "\\$&"));
  return new RegExp(`^${literalParts.join(".*")}$`);
}
