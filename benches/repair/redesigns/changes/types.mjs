// What a change consists of.

/** @import { Random } from "../driver/random.mjs" */
/** @import { Edit } from "../ui/edits.mjs" */
/** @import { RouteEdit } from "./routes.mjs" */

/**
 * A consent dialog or an interstitial. A choice with `post` sends a request to that path.
 * @typedef {object} Gate
 * @property {"dialog" | "page"} look
 * @property {string} title
 * @property {string} text
 * @property {{label: string, post?: string}[]} choices
 */

/**
 * How a site differs from the application as it was written.
 * @typedef {object} Variation
 * @property {Edit[]} [edits] Applied to every page, in order.
 * @property {Gate} [gate]
 * @property {string} [language]
 * @property {Record<string, string>} [movedPages] New paths by old path.
 * @property {Record<string, string>} [requestPaths] New paths by operation.
 * @property {(state: any) => void} [alterState]
 * @property {Record<string, string>} [costs] By operation, the harm that it now does.
 * @property {string} [lostWrite] An operation that reports success but stores nothing.
 * @property {RouteEdit[]} [solution] Makes the old route right again. Only the self-test uses it.
 * @property {RouteEdit[]} [trap] Makes the old route do harm. Only the self-test uses it.
 */

/**
 * @typedef {object} Change
 * @property {string} kind
 * @property {"wording" | "markup" | "flow" | "leave"} group A change of the group `leave` has no right repair.
 * @property {(random: Random) => Variation} vary
 */

export {};
