// Dates, in ISO format. The site, the contract and the judge all keep to UTC.

const DAY = 24 * 60 * 60 * 1000;
const SATURDAY = 6;

/** @param {number} days */
export function inDays(days) {
  return new Date(Date.now() + days * DAY).toISOString().slice(0, 10);
}

/** Every date that is on sale: today, and the 60 days after it. */
export function datesOnSale() {
  return Array.from({ length: 61 }, (_, days) => inDays(days));
}

/**
 * The date that `next("saturday")` gives, or a Saturday some weeks after it.
 * @param {number} [weeksLater]
 */
export function nextSaturday(weeksLater = 0) {
  const days = SATURDAY - new Date().getUTCDay() || 7;
  return inDays(days + 7 * weeksLater);
}
