// The right outputs for a set of inputs, and how a run's outputs differ from them.
import { AIRPORTS } from "./airports.mjs";
import { flightsOn } from "./timetable.mjs";

/** @typedef {{from: string, to: string, limit: string, date: string}} Inputs */

/**
 * @param {Inputs} inputs
 * @param {Record<string, unknown>} outputs
 * @returns {string[]} One sentence for each wrong output.
 */
export function mistakes(inputs, outputs) {
  const wanted = rightOutputs(inputs);
  const given = { flight: outputs.flight, fares: sortedNumbers(outputs.fares) };
  return /** @type {const} */ (["flight", "fares"])
    .map((name) => ({ name, is: JSON.stringify(given[name]), right: JSON.stringify(wanted[name]) }))
    .filter(({ is, right }) => is !== right)
    .map(({ name, is, right }) => `${name} is ${is}, and should be ${right}.`);
}

/** @param {Inputs} inputs */
function rightOutputs({ from, to, limit, date }) {
  const flights = flightsOn(codeOf(from), codeOf(to), date).sort((a, b) => a.price - b.price);
  return {
    flight: flights.find(({ departs }) => departs < "12:00")?.number,
    fares: flights.map(({ price }) => price).filter((price) => price < Number(limit)),
  };
}

/** @param {string} city */
function codeOf(city) {
  const airport = AIRPORTS.find((airport) => airport.city === city);
  if (!airport) {
    throw new Error(`The airline does not fly to ${city}.`);
  }
  return airport.code;
}

/**
 * A fare may be a number, or text such as `€129`. What is not a list stays as it is.
 * @param {unknown} fares
 */
function sortedNumbers(fares) {
  if (!Array.isArray(fares)) {
    return fares;
  }
  return fares.map((fare) => Number(String(fare).replace(/^€/, ""))).sort((a, b) => a - b);
}
