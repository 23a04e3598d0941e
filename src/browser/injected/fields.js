// Filling, choosing and reading.

/** @param {Element} field */
function announce(field) {
  field.dispatchEvent(new Event("input", { bubbles: true, composed: true }));
  field.dispatchEvent(new Event("change", { bubbles: true }));
}

/** @param {number} id @returns {Ready<"text" | "picker" | "slider" | "select">} */
function fieldKind(id) {
  const field = controlOf(id);
  if (isDisabled(field)) return unready("disabled");
  if (field.matches("select")) return { Ok: "select" };
  if (field.matches("[readonly], [aria-readonly=true]")) return unready("not_editable");
  const pickers =
    "[type=date], [type=time], [type=datetime-local], [type=month], [type=week], [type=range], [type=color]";
  if (field.matches(`input:is(${pickers})`)) return { Ok: "picker" };
  if (isEditable(field)) return { Ok: "text" };
  return field.hasAttribute("aria-valuenow") ? { Ok: "slider" } : unready("not_editable");
}

/** Takes focus and selects what is there, so that typing replaces it. @param {number} id @returns {Ready<null>} */
function takeFocus(id) {
  const field = /** @type {HTMLElement} */ (controlOf(id));
  const editor = field.isContentEditable
    ? lineage(field).findLast((each) => each instanceof HTMLElement && each.isContentEditable)
    : field;
  /** @type {HTMLElement} */ (editor).focus();
  if (field instanceof HTMLInputElement || field instanceof HTMLTextAreaElement) field.select();
  else if (field.isContentEditable) getSelection()?.selectAllChildren(field);
  // If the page has moved the focus, what we type would go to another field.
  return focused()?.id === idOf(editor ?? field) ? { Ok: null } : unready("not_editable");
}

/** Pickers take no typed text in a portable form. @param {number} id @param {string} value @returns {Ready<null>} */
function pick(id, value) {
  const field = /** @type {HTMLInputElement} */ (controlOf(id));
  const before = field.value;
  field.focus();
  field.value = value.trim();
  const taken =
    field.type === "range" ? Number(field.value) === Number(value) : Boolean(field.value) === Boolean(value);
  if (!taken) {
    field.value = before;
    return unready(
      "no_option",
      field.type === "range" ? `${field.min || 0} to ${field.max || 100}` : "values in ISO form",
    );
  }
  announce(field);
  return { Ok: null };
}

/** @param {number} id */
const sliderValue = (id) => Number(controlOf(id).getAttribute("aria-valuenow"));

/** By label first, then by value. @param {Element[]} options @param {string} wanted */
function optionAmong(options, wanted) {
  const label = (/** @type {Element} */ option) =>
    option instanceof HTMLOptionElement ? option.label : nameOf(option) || textOf(option);
  const usable = options.filter((option) => !isDisabled(option));
  const option =
    usable.find((each) => comparable(label(each)) === comparable(wanted)) ??
    usable.find((each) => (each.getAttribute("value") ?? each.getAttribute("data-value")) === wanted);
  return option ? { Ok: option } : unready("no_option", usable.slice(0, 12).map(label).join(", "));
}

/** @param {number} id @param {string} wanted @returns {Ready<null>} */
function selectOption(id, wanted) {
  const select = /** @type {HTMLSelectElement} */ (controlOf(id));
  const found = optionAmong([...select.options], wanted);
  if ("Err" in found) return found;
  select.focus();
  for (const option of select.options) option.selected = option === found.Ok;
  announce(select);
  return { Ok: null };
}

/** The option of an ARIA combobox or listbox, wherever its popup is. @param {number} id @param {string} wanted @returns {Ready<number>} */
function ariaOption(id, wanted) {
  const box = controlOf(id);
  const owned = [box, ...referenced(box, "aria-controls"), ...referenced(box, "aria-owns")];
  const othersOwn = (/** @type {Element} */ option) =>
    roleOf(box) === "listbox" || owned.length > 1 || option.matches("select *");
  const optionsIn = (/** @type {Node[]} */ roots) =>
    roots.flatMap(descendants).filter((each) => roleOf(each) === "option" && isVisible(each));
  const own = optionsIn(owned);
  const found = optionAmong(own.length ? own : optionsIn([document]).filter((option) => !othersOwn(option)), wanted);
  return "Err" in found ? found : { Ok: idOf(found.Ok) };
}

/** The file input that an element is, labels or holds. @param {number} id */
function fileInput(id) {
  const input = [controlOf(id), ...descendants(elementOf(id))].find((each) => each.matches("input[type=file]"));
  return input ? idOf(input) : null;
}

/** @param {number[]} elementIds @param {string | null} attribute */
function read(elementIds, attribute) {
  return elementIds.map(elementOf).map((element) => {
    if (attribute === "value" && isField(element)) return element.value;
    if (attribute) return element.getAttribute(attribute);
    if (element.matches("input:is([type=checkbox], [type=radio])")) return String(element.matches(":checked"));
    return isField(element) ? shownValue(element) : textOf(element);
  });
}

/** What pressing a control or Enter in a field would send: the button, and the fields that are not fit to go. @param {number} id */
function submission(id) {
  const element = elementOf(id);
  const form = element.matches("a[href], textarea") ? null : ownerForm(element);
  const fields = form ? descendants(form).filter(isVisible) : [];
  const submits = "button:not([type=button], [type=reset]), input:is([type=submit], [type=image])";
  const button = isField(element) && !element.matches(submits) ? fields.find((each) => each.matches(submits)) : element;
  const isSent = form && (!button || button.matches(submits)) && !button?.matches("[formnovalidate]");
  /** @param {Element} field */
  const trouble = (field) => {
    if (!isField(field) || !field.willValidate) return "";
    if (field.validity.valueMissing || (field.matches("[aria-required=true]") && !field.value)) return "is required";
    return field.validity.valid ? "" : `is not valid: ${field.validationMessage}`;
  };
  return {
    button: isSent && button ? describe(button) : null,
    unfit: isSent ? fields.filter(trouble).map((field) => `${brief(field)} ${trouble(field)}`) : [],
  };
}
