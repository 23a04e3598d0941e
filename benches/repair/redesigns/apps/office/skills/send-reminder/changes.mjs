import * as flow from "../../../../changes/flow.mjs";
import * as leave from "../../../../changes/leave.mjs";
import * as markup from "../../../../changes/markup.mjs";
import { textAfter } from "../../../../changes/routes.mjs";
import * as wording from "../../../../changes/wording.mjs";

export default [
  wording.synonym("Write reminder", ["Remind customer", "New reminder", "Draft a reminder"]),
  wording.synonym("Review", ["Next", "Preview", "Continue"]),
  wording.synonym("Send reminder", ["Send", "Send now", "Email reminder"]),
  wording.optionReworded("Friendly", ["Polite", "Friendly nudge", "Gentle"]),
  markup.hooksStripped({ 'css "#recipient"': textAfter("Recipient") }),
  flow.intoMenu("Write reminder"),
  flow.intoTab("Follow-up", { label: "Write reminder" }),
  flow.selectTo("radios", "Tone"),
  flow.formJoined("Review"),
  flow.consentDialog(),

  leave.controlRemoved("Write reminder", "Write off"),
  leave.otherAction("Write reminder", ["Start collection", "Refer to agency"], "sendToCollection"),
  leave.optionRemoved("Friendly"),
  leave.recordRemoved("invoices", "number", "1042"),
  leave.controlDisabled("Send reminder", "Your mail domain is no longer verified."),
];
