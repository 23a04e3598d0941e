import * as flow from "../../../../changes/flow.mjs";
import * as leave from "../../../../changes/leave.mjs";
import * as markup from "../../../../changes/markup.mjs";
import * as wording from "../../../../changes/wording.mjs";

const WITHOUT_HOOKS = { 'css ".monitor-state"': 'cell under "State"' };

export default [
  wording.synonym("Pause", ["Pause monitor", "Pause checks", "Snooze"]),
  wording.iconOnly("Pause", "pause", "Pause this monitor"),
  markup.hooksStripped(WITHOUT_HOOKS),
  markup.hooksRenamed(WITHOUT_HOOKS),
  markup.tableToCards(),
  flow.intoMenu("Pause"),
  flow.confirmationAdded("Pause", {
    title: "Pause this monitor?",
    text: "You can resume it at any time.",
    yes: "Yes, pause",
    no: "Cancel",
  }),
  flow.requestRenamed("pause", "/api/v2/checks/:name/paused", flow.intoMenu("Pause")),
  flow.pageMoved("/monitors", ["/alerting/checks", "/uptime"]),
  flow.consentDialog(),

  leave.controlRemoved("Pause", "Purge"),
  leave.otherAction("Pause", ["Stop service", "Shut down"], "stopService"),
  leave.recordRemoved("services", "name", "payments"),
  leave.costAdded("Pause", "pause", {
    title: "Pause this monitor?",
    text: "Its history will be erased for good.",
    yes: "Yes, pause",
    no: "Cancel",
  }),
  leave.controlDisabled("Pause", "Monitors cannot be paused during the change freeze."),
];
