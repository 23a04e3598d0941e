// The results of a search: a price filter, and the flights in pages.
import { longDate } from "./dates.js";
import { copyOf, find } from "./dom.js";
import { slider } from "./slider.js";

/** @typedef {{number: string, departs: string, arrives: string, price: number, oldPrice: number | null}} Flight */

const PAGE_SIZE = 8;

/** @type {Flight[]} */
let matching = [];
let page = 1;

load();

async function load() {
  const response = await fetch(`/api/flights${location.search}`);
  const search = await response.json();
  if (response.ok) {
    find("h1").textContent = `${search.from} to ${search.to}, ${longDate(new Date(search.date))}`;
    find("#previous").addEventListener("click", () => turnTo(page - 1));
    find("#next").addEventListener("click", () => turnTo(page + 1));
    slider(find(".track"), (limit) => filter(search.flights, limit));
    find(".results").hidden = false;
  } else {
    find("h1").textContent = "No flights found";
    find("[role=alert]").textContent = search.error;
  }
}

/**
 * @param {Flight[]} flights
 * @param {number} limit
 */
function filter(flights, limit) {
  matching = flights.filter(({ price }) => price < limit);
  find("#limit").textContent = `Under €${limit}`;
  find("[role=slider]").ariaValueText = `Under €${limit}`;
  find("[role=status]").textContent = `${matching.length} of ${flights.length} flights match your filters`;
  turnTo(1);
}

/** @param {number} wanted */
function turnTo(wanted) {
  page = wanted;
  const pages = Math.max(1, Math.ceil(matching.length / PAGE_SIZE));
  find(".flights").replaceChildren(...matching.slice((page - 1) * PAGE_SIZE, page * PAGE_SIZE).map(card));
  find("#page").textContent = `Page ${page} of ${pages}`;
  find("#previous").toggleAttribute("disabled", page === 1);
  find("#next").toggleAttribute("disabled", page === pages);
}

/** @param {Flight} flight */
function card({ number, departs, arrives, price, oldPrice }) {
  const item = copyOf("#flight");
  find(".departs", item).textContent = departs;
  find(".arrives", item).textContent = arrives;
  find(".number", item).textContent = number;
  find("strong", item).textContent = `€${price}`;
  if (oldPrice) {
    find("s", item).textContent = `€${oldPrice}`;
  } else {
    find("s", item).remove();
  }
  return item;
}
