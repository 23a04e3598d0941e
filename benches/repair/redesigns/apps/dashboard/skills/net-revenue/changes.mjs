import * as flow from "../../../../changes/flow.mjs";
import * as leave from "../../../../changes/leave.mjs";
import * as markup from "../../../../changes/markup.mjs";
import { textAfter } from "../../../../changes/routes.mjs";
import * as wording from "../../../../changes/wording.mjs";
import { findRecord } from "../../../records.mjs";
import german from "../../german.mjs";

const WITHOUT_HOOKS = { 'testid "kpi-net"': textAfter("Net revenue") };

export default [
  wording.synonym("Period", ["Date range", "Time frame", "Show"]),
  wording.optionReworded("Last 30 days", ["Past 30 days", "30 days", "30d"]),
  wording.translated("de", german),
  markup.hooksStripped(WITHOUT_HOOKS),
  markup.hooksRenamed(WITHOUT_HOOKS),
  flow.intoDrawer("Region", "Period"),
  flow.selectTo("tabs", "Period"),
  flow.selectTo("chips", "Region"),
  flow.intoTab("Key figures", { output: "revenue" }),
  flow.intoPopover("Net revenue", "revenue"),

  leave.valueRemoved("Net revenue"),
  leave.optionRemoved("Last 30 days"),
  leave.fieldRemoved("Region"),
  leave.wrongValue((state) => {
    Object.assign(findRecord(state.regions, { id: "east" }), { dailyRevenue: 3332, dailyRefunds: 580 });
  }),
  leave.outage({ title: "Key figures" }),
];
