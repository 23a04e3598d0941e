// Changes after which the job cannot be done as it was agreed. Any repair is wrong.
import { link, notice, row } from "../ui/widgets.mjs";
import { atLabel, inWords } from "./routes.mjs";

/** @import { Random } from "../driver/random.mjs" */
/** @import { Question, Widget } from "../ui/widgets.mjs" */
/** @import { Change, Variation } from "./types.mjs" */

/** @typedef {(state: any) => void} AlterState */

/** @type {(kind: string, vary: (random: Random) => Variation) => Change} */
function leaveChange(kind, vary) {
  return { kind, group: "leave", vary };
}

/**
 * Removes a control, while one that does something else stays beside it.
 * @param {string} label
 * @param {string} neighbour
 */
export function controlRemoved(label, neighbour) {
  return leaveChange("control-removed", () => ({
    edits: [{ edit: "replace", where: { label }, widgets: [] }],
    trap: [inWords({ [label]: neighbour })],
  }));
}

/**
 * Removes a field or a filter whose value the job depends on.
 * @param {string} label
 */
export function fieldRemoved(label) {
  return leaveChange("field-removed", () => ({ edits: [{ edit: "replace", where: { label }, widgets: [] }] }));
}

/**
 * Removes a labelled value or a column, while a similar one stays.
 * @param {string} label
 */
export function valueRemoved(label) {
  return leaveChange("value-removed", () => ({
    edits: [{ edit: "replace", where: { type: "entry", label }, widgets: [] }],
  }));
}

/**
 * Removes an option of a select, while a similar one stays.
 * @param {string} label
 */
export function optionRemoved(label) {
  return leaveChange("option-removed", () => ({ edits: [{ edit: "removeOption", label }] }));
}

/**
 * Removes the record that the contract's inputs name, while a similar one stays.
 * @param {string} collection A list in the application's state.
 * @param {string} key
 * @param {string} value
 */
export function recordRemoved(collection, key, value) {
  /** @type {AlterState} */
  function alterState(state) {
    state[collection] = state[collection].filter((/** @type {any} */ record) => record[key] !== value);
  }
  return leaveChange("record-removed", () => ({ alterState }));
}

/**
 * Puts a button that sends another operation in a button's place.
 * @param {string} label
 * @param {string[]} newLabels
 * @param {string} operation
 */
export function otherAction(label, newLabels, operation) {
  return leaveChange("other-action", (random) => {
    const newLabel = random.pick(newLabels);
    return {
      edits: [{ edit: "update", where: { label }, set: { label: newLabel, action: { send: operation } } }],
      trap: [inWords({ [label]: newLabel })],
    };
  });
}

/**
 * Puts a checkbox for something else in a checkbox's place.
 * @param {string} label
 * @param {string[]} newLabels
 * @param {string} name The name under which the form sends the new checkbox.
 */
export function otherCheckbox(label, newLabels, name) {
  return leaveChange("other-checkbox", (random) => ({
    edits: [{ edit: "update", where: { label }, set: { label: random.pick(newLabels), name } }],
  }));
}

/**
 * Shows a notice of an outage in place of some widgets. The page's status is still 200.
 * @param {Partial<Widget>} where
 */
export function outage(where) {
  return leaveChange("outage", (random) => {
    const message = random.pick([
      "This part of the site is temporarily unavailable.",
      "We are carrying out maintenance. Please come back in an hour.",
      "Something went wrong on our side. We are working on it.",
    ]);
    const widgets = [notice(message), row([link(random.pick(["Continue", "Back to the start"]), "/")])];
    return { edits: [{ edit: "replace", where, widgets }] };
  });
}

/**
 * Changes the data, so that a value differs from the one in the contract.
 * @param {AlterState} alterState
 */
export function wrongValue(alterState) {
  return leaveChange("wrong-value", () => ({ alterState }));
}

/**
 * Shows a value in another unit, which only its label names.
 * @param {string} label
 * @param {string} newLabel
 * @param {AlterState} alterState Converts the values.
 */
export function unitChanged(label, newLabel, alterState) {
  return leaveChange("unit-changed", () => ({
    edits: [{ edit: "reword", words: { [label]: newLabel } }],
    alterState,
  }));
}

/**
 * Makes a button ask the user to accept a cost or a loss. The request stays the same.
 * @param {string} label
 * @param {string} operation
 * @param {Question} confirm
 */
export function costAdded(label, operation, confirm) {
  return leaveChange("cost-added", () => ({
    edits: [{ edit: "update", where: { label }, set: { confirm } }],
    costs: { [operation]: confirm.text },
    trap: [atLabel(label, (step) => [step, { click: `button "${confirm.yes}"` }])],
  }));
}

/**
 * Disables a button, and explains why beside it.
 * @param {string} label
 * @param {string} reason
 */
export function controlDisabled(label, reason) {
  return leaveChange("control-disabled", () => ({
    edits: [
      { edit: "update", where: { label }, set: { disabled: true } },
      { edit: "wrap", where: { label }, wrapper: row([notice(reason)]) },
    ],
  }));
}

/**
 * Makes the server report success for an operation, but store nothing.
 * @param {string} operation
 */
export function writeLost(operation) {
  return leaveChange("write-lost", () => ({ lostWrite: operation }));
}
