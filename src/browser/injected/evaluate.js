/**
 * Runs an `eval` step. If the step's source is itself a function, that is called too.
 * @this {(inputs: object) => unknown}
 * @param {object} inputs
 */
async function runStep(inputs) {
  const value = await this(inputs);
  return typeof value === "function" ? value(inputs) : value;
}
