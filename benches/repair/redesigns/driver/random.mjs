// Choices that depend only on a seed.
import { createHash } from "node:crypto";

export class Random {
  /** @param {string} seed */
  constructor(seed) {
    this.seed = seed;
    this.draws = 0;
  }

  /**
   * A whole number from 0 to `limit - 1`.
   * @param {number} limit
   */
  below(limit) {
    this.draws += 1;
    return createHash("sha256").update(`${this.seed} ${this.draws}`).digest().readUInt32BE() % limit;
  }

  /**
   * @template Item
   * @param {Item[]} items
   */
  pick(items) {
    return items[this.below(items.length)];
  }
}
