// Gets a field ready for text, and reads back what it has made of that text.

/** How many levels up from a field its row of boxes, or its list of tags, may be. */
const MAX_FIELD_GROUP_LEVELS = 4;

/** An editor that holds more than this may draw only a part of it. */
const MAX_EDITOR_LENGTH = 2000;
const MAX_EDITOR_LINES = 25;

/**
 * The field that was typed into last, until it has been told of the change.
 * @type {Element | null}
 */
let fieldAwaitingChange = null;

/**
 * Focuses a field and selects its content, so that typing replaces it.
 * @param {number} id
 * @returns {Ready<{ isEditor: boolean }>} An editor must also be told to select all with a key.
 */
function focusAndSelect(id) {
  const field = /** @type {HTMLElement} */ (fieldOf(id));
  const focusTarget = field.isContentEditable ? /** @type {HTMLElement} */ (editorOf(field)) : field;
  focusTarget.focus();

  if (field instanceof HTMLInputElement || field instanceof HTMLTextAreaElement) {
    field.select();
  } else if (field.isContentEditable) {
    getSelection()?.selectAllChildren(field);
  }

  // If the page has moved the focus, what we type would go to another field.
  if (focused()?.id !== idOf(focusTarget)) return notReady("not_editable");

  fieldAwaitingChange = isEditable(field) && isField(field) ? field : null;
  return { Ok: { isEditor: isKeyReceiver(field) || (field.isContentEditable && focusTarget === field) } };
}

/**
 * Returns whether a field only takes the keys for a code editor, which draws the text itself.
 * @param {Element} field
 */
function isKeyReceiver(field) {
  return Boolean(field.editContext) || (field.matches("textarea") && isTuckedAway(field));
}

/**
 * Returns a row of boxes for one character each, if the field is the first of `count` such boxes.
 * @param {number} id
 * @param {number} count
 */
function characterBoxes(id, count) {
  const field = fieldOf(id);
  if (!(field instanceof HTMLInputElement) || field.maxLength !== 1) return [];

  const boxes = inputsFrom(field, count);
  if (boxes.length < count || !boxes.every((box) => box.maxLength === 1)) return [];

  if (secretFields.has(field)) for (const box of boxes) secretFields.add(box);
  return boxes.map(idOf);
}

/**
 * Returns a field and the text inputs that follow it in its group, up to `count` in all.
 * @param {Element} field
 * @param {number} count
 */
function inputsFrom(field, count) {
  for (const group of selfAndAncestors(field).slice(1, MAX_FIELD_GROUP_LEVELS + 1)) {
    const inputs = descendants(group).filter((other) => other instanceof HTMLInputElement);
    const textInputs = inputs.filter((input) => input.matches(TEXT_FIELDS) && isVisible(input));

    const start = textInputs.indexOf(/** @type {HTMLInputElement} */ (field));
    if (start >= 0 && textInputs.length - start >= count) return textInputs.slice(start, start + count);
  }
  return [];
}

/**
 * Returns what a field holds after `typed` was entered, or null if that cannot be read.
 * @param {number} id
 * @param {string} typed
 */
function readBack(id, typed) {
  const field = fieldOf(id);
  const isTooLong = typed.length > MAX_EDITOR_LENGTH || typed.split("\n").length > MAX_EDITOR_LINES;
  if (isKeyReceiver(field) || (!isField(field) && isTooLong)) return null;

  if (!isField(field)) return { kind: "editor", value: textOf(field) };
  if (field.type === "password") return { kind: "password", value: spreadValueOf(field, typed) };

  // A field for tags empties itself, and shows the text beside it.
  const group = selfAndAncestors(field).slice(0, MAX_FIELD_GROUP_LEVELS);
  const showsTyped = (/** @type {Element} */ level) =>
    !level.matches("body, html, form") && lettersAndDigits(textOf(level)).includes(lettersAndDigits(typed));
  if (typed && !field.value && field.type !== "number" && group.some(showsTyped)) return null;

  const isRestSelected =
    "selectionStart" in field && field.selectionStart === typed.length && field.selectionEnd === field.value.length;
  if (isRestSelected && field.value.length > typed.length) return { kind: "completed", value: field.value };

  return { kind: "field", value: spreadValueOf(field, typed) };
}

/**
 * Returns a field's value. If the page has spread the text over the following fields, it returns all
 * of theirs.
 * @param {Field} field
 * @param {string} typed
 */
function spreadValueOf(field, typed) {
  const { value } = field;
  const characters = typed.replace(/[\s/.-]/g, "");
  if (!value || value.length >= characters.length) return value;

  const boxes = inputsFrom(field, Math.ceil(characters.length / value.length));
  if (boxes.map((box) => box.value).join("") !== characters) return value;

  if (secretFields.has(field)) for (const box of boxes) secretFields.add(box);
  return typed;
}

/**
 * Returns whether a field holds nothing.
 * @param {number} id
 */
function isEmptyField(id) {
  const field = fieldOf(id);
  return isField(field) ? field.value === "" : textOf(field) === "";
}

/** @param {number} id */
function sendsFormOnEnter(id) {
  const field = fieldOf(id);
  if (!(field instanceof HTMLInputElement) || !field.form) return false;
  return [...field.form.elements].some((control) => Reflect.get(control, "type") === "submit");
}

/**
 * Returns whether a click on `trigger`, or Enter in it, sends what a field holds.
 *
 * Without a form, that is the first button after the field, unless it belongs to a row of a list.
 * @param {number} fieldId
 * @param {number} triggerId
 */
function isSentBy(fieldId, triggerId) {
  const field = fieldOf(fieldId);
  const trigger = closest(elementOf(triggerId), CONTROLS);
  if (!trigger || trigger === field) return false;

  const form = ownerForm(field);
  if (form) {
    const submits = trigger.matches(SUBMIT_BUTTONS) || (trigger.matches(TEXT_FIELDS) && sendsFormOnEnter(triggerId));
    return submits && ownerForm(trigger) === form;
  }

  const elements = descendants(document);
  const following = elements.slice(elements.indexOf(field) + 1);
  const button = following.find((element) => element.matches(`button, ${BUTTON_INPUTS}`) && isVisible(element));
  const row = closest(trigger, `li, article, [role=option], ${ROWS}`);
  return button === trigger && (!row || contains(row, field));
}

/** Leaves the field that was typed into, as a click on a disabled button would. */
function leaveTypedField() {
  const field = fieldAwaitingChange;
  fieldAwaitingChange = null;
  if (field instanceof HTMLElement && field.matches(":focus")) field.blur();
}

/**
 * Sends the `change` event that the field would get when it is left, and returns whether one was due.
 *
 * The field keeps the focus, so that its suggestions stay open.
 */
function announceChange() {
  const field = fieldAwaitingChange;
  fieldAwaitingChange = null;
  if (!field || !isField(field) || !field.matches(":focus")) return false;

  const announced = field.value;
  field.dispatchEvent(new Event("change", { bubbles: true }));

  // The browser sends its own when the field is left, and the page must not act twice.
  const dropRepeat = (/** @type {Event} */ event) => {
    if (event.target !== field) return;
    if (event.isTrusted && field.value === announced) event.stopImmediatePropagation();
    root.removeEventListener("change", dropRepeat, true);
  };
  const root = field.getRootNode() === document ? window : field.getRootNode();
  root.addEventListener("change", dropRepeat, true);
  return true;
}
