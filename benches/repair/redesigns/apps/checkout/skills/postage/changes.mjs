import * as flow from "../../../../changes/flow.mjs";
import * as leave from "../../../../changes/leave.mjs";
import * as markup from "../../../../changes/markup.mjs";
import { textAfter } from "../../../../changes/routes.mjs";
import * as wording from "../../../../changes/wording.mjs";
import { findRecord } from "../../../records.mjs";
import spanish from "../../spanish.mjs";

const WITHOUT_HOOKS = { 'css ".postage"': textAfter(". Postage comes to ") };

export default [
  wording.synonym("Calculate", ["Get a quote", "Show rates", "Work it out"]),
  wording.synonym("Destination", ["Ship to", "Country", "Where to?"]),
  wording.optionReworded("Express", ["Express (tracked)", "Fast", "Expedited"]),
  wording.translated("es", spanish),
  markup.hooksStripped(WITHOUT_HOOKS),
  markup.hooksRenamed(WITHOUT_HOOKS),
  flow.selectTo("radios", "Service"),
  flow.formSplit("Number of bags"),
  flow.intoTab("Estimate", { output: "postage" }),
  flow.pageMoved("/postage", ["/help/shipping-rates", "/international"]),

  leave.optionRemoved("Express"),
  leave.valueRemoved("Transit (days)"),
  leave.unitChanged("Transit (days)", "Transit (hours)", (state) => {
    for (const zone of state.zones) {
      zone.days *= 24;
    }
  }),
  leave.wrongValue((state) => {
    Object.assign(findRecord(state.zones, { country: "ie" }), { base: 0, insurance: 35 });
  }),
  leave.outage({ title: "Estimate" }),
];
