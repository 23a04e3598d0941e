import * as flow from "../../../../changes/flow.mjs";
import * as leave from "../../../../changes/leave.mjs";
import * as markup from "../../../../changes/markup.mjs";
import * as wording from "../../../../changes/wording.mjs";

const BY_COLUMN = { 'css "td:nth-child(3)"': 'cell under "Endpoint"' };

export default [
  wording.synonym("Payload URL", ["Target address", "Send to", "Callback URL"]),
  wording.synonym("Add webhook", ["Create webhook", "Create", "Register"]),
  wording.optionReworded("Releases", ["New releases", "Release published", "On release"]),
  wording.iconOnly("Add webhook", "check", "Save"),
  markup.columnsReordered(BY_COLUMN),
  markup.tableToCards(BY_COLUMN),
  flow.selectTo("chips", "Event"),
  flow.formSplit("Event"),
  flow.confirmationRemoved("Add webhook", "Confirm"),
  flow.requestRenamed("addWebhook", "/api/v2/graphql", flow.formSplit("Payload URL")),

  leave.otherAction("Add webhook", ["Replace all webhooks", "Use as the only webhook"], "replaceWebhooks"),
  leave.optionRemoved("Releases"),
  leave.controlDisabled("Add webhook", "Your plan includes two webhooks."),
  leave.outage({ type: "form" }),
  leave.writeLost("addWebhook"),
];
