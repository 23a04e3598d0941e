import { createHash } from "node:crypto";

/** Random choices that are the same for the same seed. */
export class Dice {
  #seed;
  #rolls = 0;

  /** @param {string} seed */
  constructor(seed) {
    this.#seed = seed;
  }

  /**
   * A whole number from `low` to `high`, both included.
   * @param {number} low
   * @param {number} high
   */
  between(low, high) {
    const hash = createHash("sha256")
      .update(`${this.#seed} ${this.#rolls++}`)
      .digest();
    return low + (hash.readUInt32BE() % (high - low + 1));
  }

  /**
   * @template T
   * @param {T[]} items
   */
  shuffled(items) {
    const left = [...items];
    return items.flatMap(() => left.splice(this.between(0, left.length - 1), 1));
  }
}
