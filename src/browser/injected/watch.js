// Reports what a person does, for a recording. A click may take its element away, so it is held until that has a name,
// and is then sent again from outside. Keys, and presses in fields, go straight through.

const LARGEST_UPLOAD = 10 << 20;
const HANDOVER = "skillkeeper-handover";

let watcher = "";
let isPassing = false;

/** Called again and again, which also ends `pass`. @param {string} name For this document, in each report. */
function watchPerson(name) {
  isPassing = false;
  const isNew = !watcher;
  watcher = name;
  // These scripts are installed anew after some errors, and only the latest copy may listen.
  if (isNew) dispatchEvent(new Event(HANDOVER));
  for (const [type, listener] of LISTENERS) addEventListener(type, listener, true);
  const field = focused();
  if (isNew && field && isEditable(elementOf(field.id))) tell(elementOf(field.id), { kind: "aim" });
  return [innerWidth, innerHeight];
}

function stopWatching() {
  for (const [type, listener] of LISTENERS) removeEventListener(type, listener, true);
}

function pass() {
  isPassing = true;
}

/** @param {Element} element @param {object} act */
const tell = (element, act) => reportAct(JSON.stringify({ watcher, id: idOf(element), ...act }));

/** @param {Event} event */
const hitBy = (event) => (event.isTrusted ? event.composedPath().find((node) => node instanceof Element) : undefined);

/** What the person meant, where they hit only a part of it. @param {Element} hit */
function meantBy(hit) {
  const editor = lineage(hit).findLast((each) => each instanceof HTMLElement && each.isContentEditable);
  const control = editor ?? closest(hit, `${CONTROLS}, label`) ?? lineage(hit).find(isControl) ?? hit;
  const field = control instanceof HTMLLabelElement ? control.control : null;
  return field && isVisible(field) ? field : control;
}

/** How a box will stand once it has been clicked. @param {Element} control @param {boolean} hasToggled */
function stateAfter(control, hasToggled) {
  const state = isChecked(idOf(control));
  if ("Err" in state || control.matches("[aria-pressed]")) return null;
  return roleOf(control) === "radio" || state.Ok === hasToggled;
}

/** @param {MouseEvent} event */
function onPress(event) {
  const hit = hitBy(event);
  if (!hit || isPassing || event.button !== 0 || hit.matches("html, body")) return;
  const reads = event.altKey;
  const control = reads ? hit : meantBy(hit);
  const isByKey = event.type === "click" && event.detail === 0;
  const isHeld = !isByKey && (reads || !(isEditable(control) || control.matches("select, option")));
  if (isHeld) event.stopImmediatePropagation();
  // Refusing `pointerdown` would hide the `mousedown`, whose default is to move the focus.
  if (isHeld && event.type !== "pointerdown") event.preventDefault();
  if (event.type === "pointerdown" && !reads) tell(control, { kind: "aim" });
  if (event.type !== "click" || control.matches("select, option")) return;
  if (reads) return tell(control, { kind: "read" });
  if (isByKey && !control.matches("[type=radio]")) return;
  const state = stateAfter(control, hit === control && isField(hit));
  tell(control, { kind: "click", isHeld, state, isSecond: event.detail === 2 });
}

/** @param {KeyboardEvent} event */
function onKey(event) {
  const [hit, { key }] = [hitBy(event), event];
  if (!hit || event.isComposing || ["Alt", "AltGraph", "Control", "Meta", "Shift", "Tab"].includes(key)) return;
  const held = ["Alt", "Control", "Meta", "Shift"].filter((name) => event.getModifierState(name));
  const isChord = (event.ctrlKey || event.metaKey) && !event.getModifierState("AltGraph");
  const [isInField, isInList] = [isEditable(hit), hit.matches("select, [type=radio]")];
  const activates = key === "Enter" ? !isField(hit) || hit.matches("[type=submit], [type=button]") : key === " ";
  if (activates && !isInField && !isInList && !held.length && hit.matches(CONTROLS)) {
    return tell(hit, { kind: "click", isHeld: false, state: stateAfter(hit, false), isSecond: false });
  }
  const edits = isInField && /^([acvxyz]|Arrow.*|Backspace|Delete|Home|End)$/i.test(key);
  const isForTheBrowser = /^[lnqrtw0=+-]$/i.test(key);
  const movesInAList =
    /^Arrow(Up|Down)$/.test(key) && !isInList && hit.matches("input:not([type=number], [type=range]), [role]");
  const isNamedKey = key === "Escape" || (key === "Enter" && !isInList) || movesInAList;
  if (isChord ? edits || isForTheBrowser : !isNamedKey) return;
  const press = {
    kind: "key",
    keys: [...held, key].join("+"),
    button: key === "Enter" ? submission(idOf(hit)).button : null,
  };
  // In a field of several lines Enter is only text, unless the page takes it to mean "send".
  const mayBeText = key === "Enter" && isInField && !hit.matches("input");
  if (mayBeText) setTimeout(() => event.defaultPrevented && tell(hit, press));
  else tell(hit, press);
}

/** @param {Event} event */
function onInput(event) {
  const hit = hitBy(event);
  if (!hit) return;
  const field = /** @type {HTMLInputElement} */ (meantBy(hit));
  const file = field.files?.[0];
  if (hit instanceof HTMLSelectElement) tell(hit, { kind: "choose", option: hit.selectedOptions[0]?.label ?? "" });
  else if (isEditable(field)) tell(field, { kind: "type", value: isField(field) ? field.value : innerTextOf(field) });
  else if (file && file.size <= LARGEST_UPLOAD) {
    file.bytes().then((bytes) => tell(field, { kind: "upload", name: file.name, base64: bytes.toBase64() }));
  }
}

/** @param {HTMLElement} editor */
const innerTextOf = (editor) => editor.innerText.replace(/\n$/, "");

/** @param {Event} event */
function onFocus(event) {
  const hit = hitBy(event);
  if (hit && !isPassing && hit.matches(CONTROLS)) tell(hit, { kind: "aim" });
}

/** The page may have changed since the last call, so nothing that was remembered holds. @param {(event: any) => void} listener */
const afresh = (listener) => (/** @type {Event} */ event) => {
  try {
    listener(event);
  } finally {
    for (const memory of memories) memory.clear();
  }
};

/** @type {[string, EventListener][]} */
const LISTENERS = [
  ...PRESSES.map((type) => /** @type {[string, EventListener]} */ ([type, afresh(onPress)])),
  ["keydown", afresh(onKey)],
  ["input", afresh(onInput)],
  ["focusin", afresh(onFocus)],
  [HANDOVER, stopWatching],
];

/** Short texts that could show that a job is done, the most telling first. */
function highlights() {
  const texts = descendants(document).filter(
    (each) => hasOwnText(each) && isVisible(each) && !closest(each, "nav, select"),
  );
  const kinds = ["[role=alert], [role=status], output", HEADINGS, `:not(${CONTROLS}, label)`];
  const ranked = kinds.flatMap((kind, at) =>
    texts.filter((each) => (at < 2 ? closest(each, kind) : each.matches(kind))),
  );
  return [...new Set(ranked.map(textOf))].filter((text) => text.length <= 120 && /\p{L}/u.test(text)).slice(0, 300);
}
