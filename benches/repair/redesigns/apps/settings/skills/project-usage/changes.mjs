import * as flow from "../../../../changes/flow.mjs";
import * as leave from "../../../../changes/leave.mjs";
import * as markup from "../../../../changes/markup.mjs";
import { textAfter } from "../../../../changes/routes.mjs";
import * as wording from "../../../../changes/wording.mjs";
import { findRecord } from "../../../records.mjs";
import french from "../../french.mjs";

const WITHOUT_HOOKS = { 'css "#seats-used"': textAfter("Seats in use") };

export default [
  wording.synonym("Usage", ["View usage", "Consumption", "Quotas"]),
  wording.synonym("Files (GB)", ["File storage (GB)", "Uploads (GB)", "Documents (GB)"]),
  wording.translated("fr", french),
  markup.hooksStripped(WITHOUT_HOOKS),
  markup.hooksRenamed(WITHOUT_HOOKS),
  markup.tableToCards(),
  flow.intoMenu("Usage"),
  flow.intoTab("People", { output: "seats" }),
  flow.intoPopover("Seats in use", "seats"),
  flow.pageMoved("/projects", ["/workspaces", "/team/spaces"]),

  leave.recordRemoved("projects", "name", "Atlas"),
  leave.valueRemoved("Files (GB)"),
  leave.valueRemoved("Seats in use"),
  leave.unitChanged("Files (GB)", "Files (MB)", (state) => {
    for (const project of state.projects) {
      project.storage = Math.round(project.storage * 1000);
    }
  }),
  leave.wrongValue((state) => {
    Object.assign(findRecord(state.projects, { name: "Beacon" }), { seats: 0, invited: 5 });
  }),
];
