// The flights of a route on a day. The same route and day always give the same flights.
import { Dice } from "./dice.mjs";

/**
 * @typedef {object} Flight
 * @property {string} number
 * @property {string} departs As in `07:35`.
 * @property {string} arrives
 * @property {number} price In whole euros.
 * @property {number | null} oldPrice The price before a reduction, if there was one.
 */

const FLIGHTS = 24;
const LOWEST_PRICE = 60;
const PRICE_BAND = 15;
const HOUR = 60;

/**
 * Each flight has a band of prices to itself, so prices are distinct, and at least nine are under 200. The cheapest
 * morning flight is among those nine, and is never the cheapest of the day.
 * @param {string} from An airport's code.
 * @param {string} to
 * @param {string} date
 * @returns {Flight[]} In no order.
 */
export function flightsOn(from, to, date) {
  const dice = new Dice(`${from} ${to} ${date}`);
  const duration = 5 * new Dice([from, to].sort().join(" ")).between(16, 35);
  const ranks = Array.from({ length: FLIGHTS }, (_, rank) => rank);
  const numbers = dice.shuffled(ranks.map((rank) => 1000 + 350 * rank + dice.between(0, 349)));
  const cheapestMorning = dice.between(1, 6);

  const flights = ranks.map((rank) => {
    const morning = rank === cheapestMorning || (rank > cheapestMorning && dice.between(1, 2) === 1);
    const departs = morning ? timeBetween(dice, 5, 12) : timeBetween(dice, 12, 21);
    const price = LOWEST_PRICE + PRICE_BAND * rank + dice.between(0, PRICE_BAND - 1);
    return {
      number: `NW${numbers[rank]}`,
      departs: clock(departs),
      arrives: clock(departs + duration),
      price,
      oldPrice: dice.between(1, 3) === 1 ? price + dice.between(15, 80) : null,
    };
  });
  return dice.shuffled(flights);
}

/**
 * Minutes after midnight, in steps of five, from the hour `first` until just before the hour `end`.
 * @param {Dice} dice
 * @param {number} first
 * @param {number} end
 */
function timeBetween(dice, first, end) {
  return 5 * dice.between((first * HOUR) / 5, (end * HOUR) / 5 - 1);
}

/** @param {number} minutes */
function clock(minutes) {
  return [Math.floor(minutes / HOUR), minutes % HOUR].map((part) => String(part).padStart(2, "0")).join(":");
}
