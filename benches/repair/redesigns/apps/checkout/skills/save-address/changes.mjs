import * as flow from "../../../../changes/flow.mjs";
import * as leave from "../../../../changes/leave.mjs";
import * as markup from "../../../../changes/markup.mjs";
import * as wording from "../../../../changes/wording.mjs";
import spanish from "../../spanish.mjs";

export default [
  wording.synonym("Add address", ["New address", "Add another", "Add a place"]),
  wording.synonym("Save address", ["Add to address book", "Done", "Save"]),
  wording.synonym("City", ["Town", "Town or city", "Locality"]),
  wording.iconOnly("Add address", "plus", "New"),
  wording.translated("es", spanish),
  markup.tableToCards(),
  markup.checkboxToSwitch("This is a business"),
  flow.formSplit("Street"),
  flow.requestRenamed("saveAddress", "/account/places", flow.formSplit("City")),
  flow.consentDialog(),

  leave.otherAction("Save address", ["Replace home address", "Overwrite default address"], "replaceDefaultAddress"),
  leave.otherCheckbox("This is a business", ["This is a residence", "This is not a business"], "isResidence"),
  leave.costAdded("Save address", "saveAddress", {
    title: "Save this address?",
    text: "Verifying a business address costs $1.50.",
    yes: "Save",
    no: "Cancel",
  }),
  leave.fieldRemoved("City"),
  leave.writeLost("saveAddress"),
];
