import * as flow from "../../../../changes/flow.mjs";
import * as leave from "../../../../changes/leave.mjs";
import * as markup from "../../../../changes/markup.mjs";
import { textAfter } from "../../../../changes/routes.mjs";
import * as wording from "../../../../changes/wording.mjs";

const BY_LABEL = { 'xpath "(//dl)[2]/div[1]/dd/span"': textAfter("Uptime") };

export default [
  wording.synonym("Filter services", ["Find a service", "Service name", "Type to filter"]),
  wording.synonym("p99 (ms)", ["99th percentile (ms)", "p99 latency (ms)", "P99, ms"]),
  wording.iconOnly("Search", "search", "Apply filter"),
  markup.wrapped(BY_LABEL),
  markup.sectionsMoved(BY_LABEL),
  markup.tableToCards(),
  flow.enterSubmits("Search"),
  flow.requestRenamed("services", "/api/v2/catalog", flow.enterSubmits("Search")),
  flow.pageMoved("/services", ["/platform/health", "/status/all"]),
  flow.interstitial(),

  leave.recordRemoved("services", "name", "payments"),
  leave.valueRemoved("p99 (ms)"),
  leave.valueRemoved("Uptime"),
  leave.unitChanged("p99 (ms)", "p99 (s)", (state) => {
    for (const service of state.services) {
      service.slowest /= 1000;
    }
  }),
  leave.outage({ type: "table" }),
];
