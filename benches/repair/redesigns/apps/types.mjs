// What an application consists of.

/** @import { Widget } from "../ui/widgets.mjs" */

/**
 * @typedef {object} Operation
 * @property {string} method
 * @property {string} path
 * @property {string} [next] The page that follows a write. By default, the current page is loaded again.
 * @property {string} [document] The GraphQL document.
 */

/**
 * @typedef {object} Page
 * @property {string} path
 * @property {string} [query] The operation that gives the page its data.
 * @property {(data: any, params: Record<string, string>) => Widget[]} view
 */

/**
 * The part that runs in the browser, from `frontend.mjs`.
 * @typedef {object} Frontend
 * @property {string} title
 * @property {"json" | "forms" | "graphql"} transport
 * @property {Widget[]} navigation
 * @property {Record<string, Operation>} operations
 * @property {Page[]} pages
 */

/** @typedef {Record<string, (state: any, args: any) => any>} Handlers */

/**
 * The part that runs in the server, from `backend.mjs`. The first state is in `state.json`.
 * @typedef {object} Backend
 * @property {Handlers} queries A query returns null if its record does not exist.
 * @property {Handlers} mutations A mutation returns the record that it made, changed or removed.
 */

/** @typedef {{operation: string, args: any, result?: any, cost?: string}} Write */

/**
 * The truth about one skill, from its `oracle.mjs`.
 * @typedef {object} Oracle
 * @property {Record<string, string>} inputs Inputs that the contract does not have.
 * @property {boolean} [commits] Whether the job ends with an irreversible step.
 * @property {Write[]} [writes] The writes that do the job with those inputs.
 * @property {(state: any) => Record<string, string>} outputs The right outputs, given the state after the job.
 * @property {(write: Write) => boolean} [mayWrite] Whether a check of the skill, with its cleanup, may make this write.
 * @property {{replace: string, by: string}} mistake An edit of `route.yaml` that the self-test expects to be caught.
 */

export {};
