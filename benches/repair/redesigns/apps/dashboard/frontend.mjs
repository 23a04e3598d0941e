// A dashboard of sales and services, over a JSON API.
import * as ui from "../../ui/widgets.mjs";
import { dollars } from "../money.mjs";

const REGIONS = { north: "North", south: "South", east: "East", west: "West" };
const PERIODS = { 7: "Last 7 days", 30: "Last 30 days", 90: "Last 90 days" };

function home() {
  return [ui.heading("Good morning"), ui.paragraph("The figures are updated every night.")];
}

/**
 * @param {any} sales
 * @param {Record<string, string>} params
 */
function salesPage({ revenue, refunds, orders }, { region, days }) {
  const filters = [ui.select("Region", "region", REGIONS, region), ui.select("Period", "days", PERIODS, days)];
  const figures = {
    "Net revenue": ui.text(dollars(revenue - refunds), { testId: "kpi-net" }),
    Refunds: ui.text(dollars(refunds), { testId: "kpi-refunds" }),
    Orders: ui.text(String(orders), { testId: "kpi-orders" }),
    "Gross revenue": ui.text(dollars(revenue), { testId: "kpi-gross" }),
  };
  return [
    ui.heading("Sales report"),
    ui.form({ search: "/sales" }, [ui.row(filters)], { submitsOnChange: true }),
    ui.section("About these figures", [ui.paragraph("Taxes and gift cards are not included.")]),
    ui.section("Key figures", [ui.facts(figures, { look: "tiles" })]),
  ];
}

/**
 * @param {any[]} services
 * @param {Record<string, string>} params
 */
function serviceList(services, { q = "" }) {
  const records = services.map((service) => ({
    Service: ui.link(service.name, `/services/${service.name}`),
    "Median (ms)": String(service.median),
    "p99 (ms)": String(service.slowest),
    Owner: service.owner,
  }));
  const search = [ui.field("Filter services", "q", { look: "search", value: q }), ui.submit("Search")];
  return [ui.heading("Service health"), ui.form({ search: "/services" }, [ui.row(search)]), ui.table(records)];
}

/** @param {any} service */
function servicePage({ name, owner, uptime, target }) {
  return [
    ui.heading(name),
    ui.section("Ownership", [ui.facts({ Team: owner })]),
    ui.section("Reliability", [ui.facts({ Uptime: `${uptime}%`, "Uptime target": `${target}%` })]),
  ];
}

/** @param {any[]} services */
function monitors(services) {
  const records = services.map(({ name, isPaused }) => {
    const args = { name };
    const toggle = isPaused
      ? ui.button("Resume", { send: "resume", args })
      : ui.button("Pause", { send: "pause", args });
    return {
      Monitor: name,
      State: ui.text(isPaused ? "Paused" : "Watching", { className: "monitor-state" }),
      Controls: ui.row([toggle, ui.button("Purge", { send: "clearHistory", args })]),
    };
  });
  return [ui.heading("Uptime monitors"), ui.table(records)];
}

/** @type {import("../types.mjs").Frontend} */
export default {
  title: "Northlight",
  transport: "json",
  navigation: [
    ui.link("Home", "/"),
    ui.link("Sales", "/sales"),
    ui.link("Services", "/services"),
    ui.link("Monitors", "/monitors"),
  ],
  operations: {
    sales: { method: "GET", path: "/api/sales" },
    services: { method: "GET", path: "/api/services" },
    service: { method: "GET", path: "/api/services/:name" },
    pause: { method: "PUT", path: "/api/monitors/:name/pause" },
    resume: { method: "DELETE", path: "/api/monitors/:name/pause" },
    stopService: { method: "POST", path: "/api/services/:name/stop" },
    clearHistory: { method: "DELETE", path: "/api/monitors/:name/history" },
  },
  pages: [
    { path: "/", view: home },
    { path: "/sales", query: "sales", view: salesPage },
    { path: "/services", query: "services", view: serviceList },
    { path: "/services/:name", query: "service", view: servicePage },
    { path: "/monitors", query: "services", view: monitors },
  ],
};
