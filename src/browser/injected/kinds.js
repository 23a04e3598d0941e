// The kinds of elements that the scripts tell apart by their markup.

const CONTROLS = `a[href], button, input:not([type=hidden]), select, textarea, summary, [onclick],
  [contenteditable]:not([contenteditable=false]), [role=button], [role=link], [role=tab],
  [role^=menuitem], [role=option], [role=checkbox], [role=radio], [role=switch], [role=combobox],
  [role=textbox], [role=slider], [role=treeitem]`;
const TEXT_FIELDS = `textarea, input:not([type=submit], [type=button], [type=reset], [type=image],
  [type=checkbox], [type=radio], [type=file])`;
const CHECKABLE_INPUTS = "input:is([type=checkbox], [type=radio])";
const FILE_INPUTS = "input[type=file]";
const SUBMIT_BUTTONS = "button:not([type=button], [type=reset]), input:is([type=submit], [type=image])";
const DISABLED_CONTROLS = ":is(button, input, select, textarea, option):disabled, [aria-disabled=true]";

const HEADINGS = "h1, h2, h3, h4, h5, h6, [role=heading], legend, caption";
const DIALOGS = "dialog[open], [role=dialog], [role=alertdialog]";

const TABLES = "table, [role=table], [role=grid], [role=treegrid]";
const ROWS = "tr, [role=row]";
const CELLS = "td, th, [role=cell], [role=gridcell], [role=columnheader], [role=rowheader]";

/**
 * @param {Element} element
 * @returns {element is Field}
 */
function isField(element) {
  return element.matches("input, select, textarea");
}

/** @param {Element} element */
function isFrame(element) {
  return element.localName === "iframe" || element.localName === "frame";
}

/** @param {Element} element */
function isContentEditable(element) {
  return element instanceof HTMLElement && element.isContentEditable;
}

/**
 * Returns whether a person can type in the element.
 * @param {Element} element
 */
function isEditable(element) {
  return element.matches(TEXT_FIELDS) || isContentEditable(element) || Boolean(element.editContext);
}

/** @param {Element} element */
function isDisabled(element) {
  return Boolean(closest(element, DISABLED_CONTROLS));
}

/** @param {Element} element */
function isAriaHidden(element) {
  return Boolean(closest(element, "[aria-hidden=true]"));
}

/**
 * Returns the outermost `contenteditable` element around `element`, if there is one.
 * @param {Element} element
 */
function editorOf(element) {
  return selfAndAncestors(element).findLast(isContentEditable);
}

/**
 * Returns the `<label>`s of a field. Any other element has none.
 * @param {Element} element
 */
function labelsOf(element) {
  return isField(element) ? [...(element.labels ?? [])] : [];
}

/**
 * Returns the element with this id, or its field if the element is a label or part of one.
 * @param {number} id
 */
function controlOf(id) {
  const element = elementOf(id);
  if (element.matches(CONTROLS)) return element;

  const label = closest(element, "label");
  return label instanceof HTMLLabelElement && label.control ? label.control : element;
}

/**
 * Returns the control with this id. If that only wraps a field, as an editor's frame does, it
 * returns the field.
 * @param {number} id
 */
function fieldOf(id) {
  const control = controlOf(id);
  if (isEditable(control) || control.matches(`${CONTROLS}, [aria-valuenow]`)) return control;

  const inner = descendants(control).filter(
    (part) => (part.matches("[role=slider]") || isEditable(part)) && !isAriaHidden(part) && isVisible(part),
  );
  const outermost = inner.filter((part) => !part.parentElement?.isContentEditable);
  return outermost.length === 1 ? outermost[0] : control;
}

/**
 * Returns the form that an element belongs to, by its `form` attribute or by its position.
 * @param {Element} element
 */
function ownerForm(element) {
  const isFormControl = isField(element) || element instanceof HTMLButtonElement;
  if (isFormControl && element.form) return element.form;
  return closest(element, "form");
}
