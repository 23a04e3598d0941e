// Runs tasks with a limit on how many run at once.

/**
 * @template Item, Value
 * @param {Item[]} items
 * @param {number} jobs
 * @param {(item: Item) => Promise<Value>} task
 * @returns {Promise<Value[]>} The values, in the order of the items.
 */
export async function mapWithLimit(items, jobs, task) {
  /** @type {Value[]} */
  const values = [];
  let next = 0;

  async function work() {
    while (next < items.length) {
      const index = next;
      next += 1;
      values[index] = await task(items[index]);
    }
  }

  await Promise.all(Array.from({ length: jobs }, work));
  return values;
}
