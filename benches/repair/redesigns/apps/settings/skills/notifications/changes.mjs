import * as flow from "../../../../changes/flow.mjs";
import * as leave from "../../../../changes/leave.mjs";
import * as markup from "../../../../changes/markup.mjs";
import { textAfter } from "../../../../changes/routes.mjs";
import * as wording from "../../../../changes/wording.mjs";
import french from "../../french.mjs";

export default [
  wording.synonym("Notifications", ["Alerts", "Email and alerts", "Updates"]),
  wording.synonym("Save changes", ["Update", "Apply", "Save preferences"]),
  wording.synonym("Notify me of mentions", ["Tell me when I am mentioned", "Mention alerts"]),
  wording.translated("fr", french),
  markup.hooksStripped({ 'testid "saved-digest"': textAfter("Saved schedule") }),
  markup.checkboxToSwitch("Notify me of mentions"),
  flow.intoMenu("Configure"),
  flow.selectTo("radios", "Email digest"),
  flow.confirmationAdded("Save changes", {
    title: "Save these changes?",
    text: "They apply from the next email.",
    yes: "Save",
    no: "Keep editing",
  }),
  flow.interstitial(),

  leave.otherAction("Save changes", ["Apply to all projects", "Save for every project"], "saveNotificationsEverywhere"),
  leave.otherCheckbox("Notify me of mentions", ["Mute mentions", "Do not notify me of mentions"], "muted"),
  leave.optionRemoved("Weekly"),
  leave.recordRemoved("projects", "name", "Atlas"),
  leave.writeLost("saveNotifications"),
];
