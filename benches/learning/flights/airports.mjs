// Where the airline flies.

/** @typedef {{code: string, city: string, name: string}} Airport */

/** @type {Airport[]} */
export const AIRPORTS = [
  { code: "AMS", city: "Amsterdam", name: "Amsterdam Schiphol" },
  { code: "BCN", city: "Barcelona", name: "Barcelona El Prat" },
  { code: "BER", city: "Berlin", name: "Berlin Brandenburg" },
  { code: "CPH", city: "Copenhagen", name: "Copenhagen Kastrup" },
  { code: "LIS", city: "Lisbon", name: "Lisbon Humberto Delgado" },
  { code: "OSL", city: "Oslo", name: "Oslo Gardermoen" },
  { code: "FCO", city: "Rome", name: "Rome Fiumicino" },
  { code: "VIE", city: "Vienna", name: "Vienna Schwechat" },
];

/**
 * The suggestions for what has been typed.
 * @param {string} text
 */
export function suggest(text) {
  const wanted = text.trim().toLowerCase();
  const all = AIRPORTS.map(({ code, name }) => ({ code, label: `${name} (${code})` }));
  return all.filter(({ label }) => label.toLowerCase().includes(wanted));
}
