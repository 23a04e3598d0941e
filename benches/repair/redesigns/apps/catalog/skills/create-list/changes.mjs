import * as flow from "../../../../changes/flow.mjs";
import * as leave from "../../../../changes/leave.mjs";
import * as markup from "../../../../changes/markup.mjs";
import * as wording from "../../../../changes/wording.mjs";
import german from "../../german.mjs";

export default [
  wording.synonym("Create list", ["Add list", "Save", "Make this list"]),
  wording.synonym("List name", ["Title", "Name your list", "What is it called?"]),
  wording.iconOnly("Create list", "plus", "Add"),
  wording.translated("de", german),
  markup.checkboxToSwitch("Keep private"),
  flow.selectTo("radios", "Occasion"),
  flow.formSplit("Occasion"),
  flow.confirmationAdded("Create list", {
    title: "Create this list?",
    text: "You can rename it later.",
    yes: "Create",
    no: "Cancel",
  }),
  flow.requestRenamed("createList", "/api/v2/wishlists", flow.formSplit("Keep private")),
  flow.interstitial(),

  leave.otherAction("Create list", ["Publish list", "Create public registry"], "publishList"),
  leave.otherCheckbox("Keep private", ["Make public", "Do not keep private"], "isPublic"),
  leave.costAdded("Create list", "createList", {
    title: "Create this list?",
    text: "Each further list costs $2.00 a month.",
    yes: "Create",
    no: "Cancel",
  }),
  leave.controlDisabled("Create list", "You have reached the number of lists that your account allows."),
  leave.writeLost("createList"),
];
