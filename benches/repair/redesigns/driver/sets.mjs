// Which applications and kits belong to which set.

/** @typedef {{before: string, after: string}} Kits The kit before a change, and the kit after it. */

/**
 * @typedef {object} CaseSet
 * @property {string[]} apps
 * @property {Kits[][]} rounds Each round makes one case of each change, and uses its entries in turn.
 */

/** @type {(kit: string) => Kits} */
const stay = (kit) => ({ before: kit, after: kit });

/** @type {(before: string, after: string) => Kits} */
const move = (before, after) => ({ before, after });

/** @type {Record<string, CaseSet>} */
export const SETS = {
  tuning: {
    apps: ["catalog", "office"],
    rounds: [[stay("plain"), stay("bootstrap"), stay("shoelace")]],
  },
  "held-out": {
    apps: ["checkout", "dashboard", "settings"],
    rounds: [
      [stay("mui"), stay("antd")],
      [move("mui", "antd"), move("antd", "mui"), move("plain", "antd"), move("bootstrap", "mui")],
    ],
  },
};

/**
 * Every kit that a set uses.
 * @param {CaseSet} set
 */
export function kitsOf(set) {
  return [...new Set(set.rounds.flat().flatMap(({ before, after }) => [before, after]))];
}
