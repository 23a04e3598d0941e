// An application's state, and the log of the writes to it.

/** @import { Write } from "../apps/types.mjs" */
/** @import { Variation } from "../changes/types.mjs" */
/** @import { App } from "../driver/load.mjs" */

export class Store {
  /**
   * @param {App} app
   * @param {Variation} variation
   */
  constructor(app, variation) {
    this.backend = app.backend;
    this.variation = variation;
    this.state = structuredClone(app.firstState);
    variation.alterState?.(this.state);
    /** @type {Write[]} */
    this.writes = [];
  }

  /**
   * @param {string} operation
   * @param {any} args
   */
  execute(operation, args) {
    const query = this.backend.queries[operation];
    if (query) {
      return query(this.state, args);
    }

    // The write is logged first, so that one which fails is seen too.
    /** @type {Write} */
    const write = { operation, args, cost: this.variation.costs?.[operation] };
    this.writes.push(write);
    const state = this.variation.lostWrite === operation ? structuredClone(this.state) : this.state;
    const result = this.backend.mutations[operation](state, args);
    write.result = structuredClone(result);
    return result;
  }
}
