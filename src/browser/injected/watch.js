// Reports what a person does, for a recording. `page/watch.rs` documents the reports.
//
// A click may take its element away. So it is held back until Rust has a target for the element,
// and Rust then sends it again. Keys, and presses in fields, go straight through.

const MAX_UPLOAD_BYTES = 10 << 20;

/** The event with which a new copy of these scripts tells the older ones to stop listening. */
const HANDOVER_EVENT = "skillkeeper-handover";

const LEFT_BUTTON = 0;

const MODIFIER_KEYS = ["Alt", "Control", "Meta", "Shift"];
const UNREPORTED_KEYS = [...MODIFIER_KEYS, "AltGraph", "Tab"];

/** With Control or Meta in a field, these keys edit its text, which is reported as typing. */
const EDITING_SHORTCUTS = /^([acvxyz]|Arrow.*|Backspace|Delete|Home|End)$/i;

/** With Control or Meta, these keys are for the browser and not for the page. */
const BROWSER_SHORTCUTS = /^[lnqrtw0=+-]$/i;

const MAX_HIGHLIGHTS = 300;
const MAX_HIGHLIGHT_LENGTH = 120;

/** The id of this world, by which Rust knows which document a report is from. */
let watchedWorldId = "";

/** Whether Rust is sending a held click again, so that presses must reach the page. */
let isReplayingClick = false;

/** @type {[string, EventListener][]} */
const WATCH_LISTENERS = [
  ...PRESS_EVENTS.map((type) => listenerEntry(type, onPress)),
  listenerEntry("keydown", onKeyDown),
  listenerEntry("input", onInput),
  listenerEntry("focusin", onFocusIn),
  [HANDOVER_EVENT, stopWatching],
];

/**
 * Pairs an event type with a listener that leaves nothing in the caches.
 * @param {string} type
 * @param {(event: any) => void} listener
 * @returns {[string, EventListener]}
 */
function listenerEntry(type, listener) {
  return [type, (event) => withCaches(() => listener(event))];
}

/**
 * Starts to hold and report the person's actions, and returns the size of the viewport. Rust calls
 * this again and again, and each call also ends a replay.
 * @param {string} worldId
 */
function startWatching(worldId) {
  const isFirstCall = !watchedWorldId;
  watchedWorldId = worldId;
  isReplayingClick = false;

  // These scripts are installed anew after some errors, and only the latest copy may listen.
  if (isFirstCall) dispatchEvent(new Event(HANDOVER_EVENT));
  for (const [type, listener] of WATCH_LISTENERS) addEventListener(type, listener, true);

  // A field that already has the focus will get no `focusin`.
  const focus = focused();
  if (isFirstCall && focus) {
    const field = elementOf(focus.id);
    if (isEditable(field)) report(field, { kind: "aim" });
  }
  return [innerWidth, innerHeight];
}

function stopWatching() {
  for (const [type, listener] of WATCH_LISTENERS) removeEventListener(type, listener, true);
}

/** Lets presses reach the page, unreported, until the next `startWatching`. */
function startReplay() {
  isReplayingClick = true;
}

/**
 * @param {Element} element
 * @param {object} action
 */
function report(element, action) {
  reportAct(JSON.stringify({ watcher: watchedWorldId, id: idOf(element), ...action }));
}

/**
 * Returns the control that the person meant, where they hit only a part of it or its label.
 * @param {Element} hit
 */
function intendedControl(hit) {
  const control = editorOf(hit) ?? closest(hit, `${CONTROLS}, label`) ?? selfAndAncestors(hit).find(isControl) ?? hit;
  const labelledField = control instanceof HTMLLabelElement ? control.control : null;
  return labelledField && isVisible(labelledField) ? labelledField : control;
}

/**
 * Returns whether a control will be checked after a click, or null if it cannot be checked.
 * @param {Element} control
 * @param {{ hasToggled: boolean }} timing Whether the click has already changed the control.
 */
function checkedAfterClick(control, { hasToggled }) {
  const checked = isChecked(idOf(control));
  if ("Err" in checked || control.matches("[aria-pressed]")) return null;
  if (roleOf(control) === "radio") return true;
  return hasToggled ? checked.Ok : !checked.Ok;
}

/** @param {MouseEvent} event */
function onPress(event) {
  const hit = trustedTarget(event);
  if (!hit || isReplayingClick || event.button !== LEFT_BUTTON || hit.matches("html, body")) return;

  // With Alt, the person asks to read exactly the element that they hit.
  const isRead = event.altKey;
  const control = isRead ? hit : intendedControl(hit);
  const isSelect = control.matches("select, option");
  const isFromKeyboard = event.type === "click" && event.detail === 0;

  const isHeld = !isFromKeyboard && (isRead || !(isEditable(control) || isSelect));
  if (isHeld) {
    event.stopImmediatePropagation();

    // Cancelling `pointerdown` would hide the `mousedown`, whose default is to move the focus.
    if (event.type !== "pointerdown") event.preventDefault();
  }

  if (event.type === "pointerdown" && !isRead) report(control, { kind: "aim" });
  if (event.type !== "click" || isSelect) return;

  if (isRead) {
    report(control, { kind: "read" });
    return;
  }

  // `onKeyDown` reports what a key activates, except that the keys of a radio are left to this.
  if (isFromKeyboard && !control.matches("[type=radio]")) return;

  // A native checkbox toggles before its own `click` event.
  const state = checkedAfterClick(control, { hasToggled: hit === control && isField(hit) });
  report(control, { kind: "click", isHeld, state, isSecond: event.detail === 2 });
}

/** @param {KeyboardEvent} event */
function onKeyDown(event) {
  const hit = trustedTarget(event);
  const key = event.key;
  if (!hit || event.isComposing || UNREPORTED_KEYS.includes(key)) return;

  const modifiers = MODIFIER_KEYS.filter((modifier) => event.getModifierState(modifier));
  if (modifiers.length === 0 && keyClicksControl(key, hit)) {
    const state = checkedAfterClick(hit, { hasToggled: false });
    report(hit, { kind: "click", isHeld: false, state, isSecond: false });
    return;
  }

  // Some systems report AltGraph as Control with Alt, but it only types characters.
  const isShortcut = (event.ctrlKey || event.metaKey) && !event.getModifierState("AltGraph");
  const isStep = isShortcut ? isPageShortcut(key, hit) : isCommandKey(key, hit);
  if (!isStep) return;

  const press = {
    kind: "key",
    keys: [...modifiers, key].join("+"),
    button: key === "Enter" ? submission(idOf(hit)).button : null,
  };

  // In a field of several lines, Enter is only text unless the page takes it to mean "send". That
  // is known once the page's own listeners have run.
  const mayBeLineBreak = key === "Enter" && isEditable(hit) && !hit.matches("input");
  if (mayBeLineBreak) {
    setTimeout(() => {
      if (event.defaultPrevented) report(hit, press);
    });
  } else {
    report(hit, press);
  }
}

/**
 * Returns whether keys choose a value in this element. The choice is reported, and not the keys.
 * @param {Element} element
 */
function isNativeChoice(element) {
  return element.matches("select, [type=radio]");
}

/**
 * Returns whether a key does to an element what a click would do.
 * @param {string} key
 * @param {Element} element
 */
function keyClicksControl(key, element) {
  if (!element.matches(CONTROLS) || isEditable(element) || isNativeChoice(element)) return false;
  if (key === "Enter") return !isField(element) || element.matches("[type=submit], [type=button]");
  return key === " ";
}

/**
 * Returns whether a key, pressed with Control or Meta, is a shortcut of the page's own.
 * @param {string} key
 * @param {Element} element
 */
function isPageShortcut(key, element) {
  const editsText = isEditable(element) && EDITING_SHORTCUTS.test(key);
  return !editsText && !BROWSER_SHORTCUTS.test(key);
}

/**
 * Returns whether a key, pressed without Control or Meta, tells the page to do something.
 * @param {string} key
 * @param {Element} element
 */
function isCommandKey(key, element) {
  if (key === "Escape") return true;
  if (isNativeChoice(element)) return false;
  if (key === "Enter") return true;

  // The arrows may move through a list of suggestions or a menu.
  const isVerticalArrow = key === "ArrowUp" || key === "ArrowDown";
  return isVerticalArrow && element.matches("input:not([type=number], [type=range]), [role]");
}

/** @param {Event} event */
function onInput(event) {
  const hit = trustedTarget(event);
  if (!hit) return;

  if (hit instanceof HTMLSelectElement) {
    report(hit, { kind: "choose", option: hit.selectedOptions[0]?.label ?? "" });
    return;
  }

  const field = intendedControl(hit);
  if (isEditable(field)) {
    report(field, { kind: "type", value: typedText(field) });
    return;
  }

  const file = /** @type {HTMLInputElement} */ (field).files?.[0];
  if (file && file.size <= MAX_UPLOAD_BYTES) {
    file.bytes().then((bytes) => report(field, { kind: "upload", name: file.name, base64: bytes.toBase64() }));
  }
}

/**
 * Returns what a field or an editor holds, without the line break that an editor adds at its end.
 * @param {Element} element
 */
function typedText(element) {
  if (isField(element)) return element.value;
  return /** @type {HTMLElement} */ (element).innerText.replace(/\n$/, "");
}

/** @param {Event} event */
function onFocusIn(event) {
  const hit = trustedTarget(event);
  if (hit && !isReplayingClick && hit.matches(CONTROLS)) report(hit, { kind: "aim" });
}

/** Returns short texts that could show that a job is done, the most telling first. */
function highlights() {
  const elements = descendants(document).filter(
    (element) => hasOwnText(element) && isVisible(element) && !closest(element, "nav, select"),
  );
  const statusMessages = elements.filter((element) => closest(element, "[role=alert], [role=status], output"));
  const headings = elements.filter((element) => closest(element, HEADINGS));
  const plainTexts = elements.filter((element) => !element.matches(`${CONTROLS}, label`));

  const texts = unique([...statusMessages, ...headings, ...plainTexts].map(textOf));
  return texts.filter((text) => text.length <= MAX_HIGHLIGHT_LENGTH && LETTER.test(text)).slice(0, MAX_HIGHLIGHTS);
}
