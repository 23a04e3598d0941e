import * as flow from "../../../../changes/flow.mjs";
import * as leave from "../../../../changes/leave.mjs";
import * as markup from "../../../../changes/markup.mjs";
import * as wording from "../../../../changes/wording.mjs";

const WITHOUT_HOOKS = { 'testid "position"': 'cell under "Position"' };

export default [
  wording.synonym("New contact", ["Add contact", "Add a person", "Create"]),
  wording.synonym("Save contact", ["Create contact", "Submit", "Done"]),
  wording.synonym("Full name", ["Contact name", "First and last name"]),
  markup.hooksRenamed(WITHOUT_HOOKS),
  markup.tableToCards(),
  flow.intoMenu("New contact"),
  flow.selectTo("chips", "Role"),
  flow.formSplit("Role"),
  flow.confirmationRemoved("Save contact", "Yes, add"),
  flow.requestRenamed("addContact", "/people", markup.hooksStripped(WITHOUT_HOOKS)),

  leave.otherAction("Save contact", ["Invite to portal", "Save and send invitation"], "inviteContact"),
  leave.fieldRemoved("Email"),
  leave.optionRemoved("Billing"),
  leave.outage({ type: "form" }),
  leave.writeLost("addContact"),
];
