#!/usr/bin/env node
// Serves the airline's site. See ../README.md.
import { fileURLToPath } from "node:url";
import { BadQuery, serve } from "../lib/server.mjs";
import { AIRPORTS, suggest } from "./airports.mjs";
import { datesOnSale } from "./days.mjs";
import { flightsOn } from "./timetable.mjs";

serve({
  folder: fileURLToPath(new URL("public", import.meta.url)),
  delay: 300,
  calls: {
    "/api/airports": (query) => suggest(query.get("q") ?? ""),
    "/api/dates": datesOnSale,
    "/api/flights": search,
  },
});

/** @param {URLSearchParams} query */
function search(query) {
  const from = AIRPORTS.find(({ code }) => code === query.get("from"));
  const to = AIRPORTS.find(({ code }) => code === query.get("to"));
  const date = query.get("date") ?? "";
  if (!from || !to || from === to) {
    throw new BadQuery("We do not fly this route.");
  }
  if (!datesOnSale().includes(date)) {
    throw new BadQuery("Flights are on sale from today to 60 days ahead.");
  }
  return { from: from.city, to: to.city, date, flights: flightsOn(from.code, to.code, date) };
}
