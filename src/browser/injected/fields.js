// Sets pickers, chooses options, and reads values.

const PICKER_INPUTS = `input:is([type=date], [type=time], [type=datetime-local], [type=month],
  [type=week], [type=range], [type=color])`;

// The bounds of a range input that declares none.
const DEFAULT_RANGE_MIN = 0;
const DEFAULT_RANGE_MAX = 100;

/** How many options a message lists. */
const MAX_LISTED_OPTIONS = 12;

/**
 * Returns how a field takes its value.
 * @param {number} id
 * @returns {Ready<"text" | "picker" | "slider" | "select">}
 */
function fieldKind(id) {
  const field = fieldOf(id);
  if (isDisabled(field)) return notReady("disabled");
  if (field.matches("select")) return { Ok: "select" };
  if (field.matches("[readonly], [aria-readonly=true]")) return notReady("not_editable");
  if (field.matches(PICKER_INPUTS)) return { Ok: "picker" };
  if (isEditable(field)) return { Ok: "text" };
  if (isSlider(field)) return { Ok: "slider" };
  return notReady("not_editable");
}

/**
 * Sets the value of a date, time, colour or range input. What these accept from the keyboard
 * depends on the locale, so the value is not typed.
 * @param {number} id
 * @param {string} value
 * @returns {Ready<null>}
 */
function setPickerValue(id, value) {
  const field = /** @type {HTMLInputElement} */ (fieldOf(id));
  const previousValue = field.value;
  field.focus();
  field.value = value.trim();

  // A range moves a value that it cannot take to the nearest step. A date or a time drops it.
  const isRange = field.type === "range";
  const wasAccepted = isRange ? Number(field.value) === Number(value) : Boolean(field.value) === Boolean(value);
  if (!wasAccepted) {
    field.value = previousValue;
    const range = `${field.min || DEFAULT_RANGE_MIN} to ${field.max || DEFAULT_RANGE_MAX}`;
    return notReady("no_option", isRange ? range : "values in ISO form");
  }

  dispatchChangeEvents(field);
  return { Ok: null };
}

/**
 * Returns whether a checkbox, radio, switch or toggle button is on.
 * @param {number} id
 * @returns {Ready<boolean>}
 */
function isChecked(id) {
  const control = controlOf(id);
  if (control.matches(CHECKABLE_INPUTS)) return { Ok: control.matches(":checked") };

  const toggle = closest(control, "[aria-checked], [aria-pressed]");
  if (!toggle) return notReady("not_checkable");
  return { Ok: toggle.matches("[aria-checked=true], [aria-pressed=true]") };
}

/**
 * Chooses an option of a `<select>`.
 * @param {number} id
 * @param {string} wanted The option's label or value.
 * @returns {Ready<null>}
 */
function selectOption(id, wanted) {
  const select = /** @type {HTMLSelectElement} */ (controlOf(id));
  const found = findOption([...select.options], wanted);
  if ("Err" in found) return found;

  select.focus();
  for (const option of select.options) option.selected = option === found.Ok;
  dispatchChangeEvents(select);
  return { Ok: null };
}

/**
 * Returns the id of an option of an ARIA combobox or listbox, wherever its popup is.
 * @param {number} id
 * @param {string} wanted The option's label or value.
 * @returns {Ready<number>}
 */
function findAriaOption(id, wanted) {
  const options = ariaOptionsOf(controlOf(id));
  const found = findOption(options, wanted);
  if ("Ok" in found) return { Ok: idOf(found.Ok) };

  if (options.length > 0) scrollToFurtherOptions(options[0]);
  return found;
}

/**
 * A long list may draw only the options in view, so each look that fails shows the next ones.
 * @param {Element} option
 */
function scrollToFurtherOptions(option) {
  const scrollerId = virtualListAround(idOf(option));
  if (scrollerId === null) return;

  const scroller = elementOf(scrollerId);
  const isAtEnd = scroller.scrollTop + scroller.clientHeight >= scroller.scrollHeight - 1;
  if (scroller !== document.scrollingElement) scrollList(scrollerId, isAtEnd ? 0 : null);
}

/** @param {Element} control */
function ariaOptionsOf(control) {
  const popups = [...referencedBy(control, "aria-controls"), ...referencedBy(control, "aria-owns")];
  const ownOptions = visibleOptionsIn([control, ...popups]);
  if (ownOptions.length > 0) return ownOptions;

  const drawnOptions = popups.flatMap((popup) => optionsDrawnBeside(popup, control));
  if (drawnOptions.length > 0) return drawnOptions;

  // A listbox, or a combobox that names its popup, has said where its options are. Only another
  // combobox may have them anywhere on the page.
  if (roleOf(control) === "listbox" || popups.length > 0) return [];
  return visibleOptionsIn([document]).filter((option) => !option.matches("select *"));
}

/** @param {Node[]} roots */
function visibleOptionsIn(roots) {
  const options = roots.flatMap(descendants).filter((element) => roleOf(element) === "option" && isVisible(element));
  return options.filter((option) => !isInCollapsedList(option));
}

/** @param {Element} option */
function isInCollapsedList(option) {
  const list = closest(option, "[role=listbox]");
  return list !== undefined && clipsAllContent(list);
}

/**
 * Some lists keep their ARIA options out of sight, for screen readers, and draw plain ones beside them.
 * @param {Element} listbox
 * @param {Element} control
 */
function optionsDrawnBeside(listbox, control) {
  const popup = parentOf(listbox);
  if (!popup || !listbox.checkVisibility() || !clipsAllContent(listbox) || contains(popup, control)) return [];
  return descendants(popup).filter((part) => hasOwnText(part) && isVisible(part) && !contains(listbox, part));
}

/**
 * Returns the enabled option with this label, or else the one with this value.
 * @param {Element[]} options
 * @param {string} wanted
 * @returns {Ready<Element>}
 */
function findOption(options, wanted) {
  const enabled = options.filter((option) => !isDisabled(option));

  const byLabel = enabled.find((option) => comparable(optionLabel(option)) === comparable(wanted));
  if (byLabel) return { Ok: byLabel };

  const byValue = enabled.find((option) => optionValue(option) === wanted);
  if (byValue) return { Ok: byValue };

  return notReady("no_option", enabled.slice(0, MAX_LISTED_OPTIONS).map(optionLabel).join(", "));
}

/** @param {Element} option */
function optionLabel(option) {
  if (option instanceof HTMLOptionElement) return option.label;
  return nameOf(option) || textOf(option);
}

/** @param {Element} option */
function optionValue(option) {
  return option.getAttribute("value") ?? option.getAttribute("data-value");
}

/**
 * Returns the id of the file input that an element is, labels or contains.
 * @param {number} id
 */
function fileInput(id) {
  const candidates = [controlOf(id), ...descendants(elementOf(id))];
  const input = candidates.find((element) => element.matches(FILE_INPUTS));
  return input ? idOf(input) : null;
}

/**
 * Returns `attribute` of each element, or else its value or text.
 * @param {number[]} ids
 * @param {string | null} attribute
 */
function readValues(ids, attribute) {
  return ids.map(elementOf).map((element) => {
    // The `value` attribute of a field holds only its initial value.
    if (attribute === "value" && isField(element)) return element.value;
    if (attribute) return element.getAttribute(attribute);
    if (element.matches(CHECKABLE_INPUTS)) return String(element.matches(":checked"));
    if (isField(element)) return shownValue(element);
    return isInSight(element) ? seenTextOf(element) : textOf(element);
  });
}

/**
 * Returns the language that the page declares for an element, or an empty text.
 * @param {number} id
 */
function languageOf(id) {
  return closest(elementOf(id), "[lang]")?.getAttribute("lang") ?? "";
}

/**
 * Returns what pressing a control, or Enter in a field, would submit: the submit button, and a
 * sentence for each field that is not valid.
 * @param {number} id
 */
function submission(id) {
  const nothing = { button: null, unfit: [] };
  const element = elementOf(id);
  const form = element.matches("a[href], textarea") ? null : ownerForm(element);
  if (!form) return nothing;

  // Enter in a field presses the form's first submit button, if it has one.
  const formElements = descendants(form).filter(isVisible);
  const isEnterInField = isField(element) && !element.matches(SUBMIT_BUTTONS);
  const button = isEnterInField ? formElements.find((other) => other.matches(SUBMIT_BUTTONS)) : element;
  if (button && (!button.matches(SUBMIT_BUTTONS) || button.matches("[formnovalidate]"))) return nothing;

  const problems = [];
  for (const field of formElements) {
    const problem = validationProblem(field);
    if (problem) problems.push(`${brief(field)} ${problem}`);
  }
  return { button: button ? describe(button) : null, unfit: problems };
}

/**
 * Returns what is wrong with a field, as the end of a sentence.
 * @param {Element} field
 */
function validationProblem(field) {
  if (!isField(field) || !field.willValidate) return null;

  const isMissing = field.validity.valueMissing || (field.matches("[aria-required=true]") && !field.value);
  if (isMissing) return "is required";
  return field.validity.valid ? null : `is not valid: ${field.validationMessage}`;
}

/**
 * Tells the page that a field has changed, as it would be told after a person's input.
 * @param {Element} field
 */
function dispatchChangeEvents(field) {
  field.dispatchEvent(new Event("input", { bubbles: true, composed: true }));
  field.dispatchEvent(new Event("change", { bubbles: true }));
}
