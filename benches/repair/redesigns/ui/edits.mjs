// Edits of a page's widgets. An edit is plain data, so that the server can hand it to the browser.
import { containsLabel, rewrite } from "./tree.mjs";
import { drawer, menu, panel, stack, submit, tabs, wizard } from "./widgets.mjs";

/** @import { Widget } from "./widgets.mjs" */

/**
 * `edit` names a function of this file, and the other keys are its arguments.
 * @typedef {{edit: keyof typeof EDITS} & Record<string, unknown>} Edit
 */

/**
 * Each function gets every widget of the page, and returns what takes its place.
 * A `where` argument selects the widgets that have all of its properties.
 */
const EDITS = {
  update,
  replace,
  wrap,
  wrapChildren,
  reword,
  stripHooks,
  renameHooks,
  reverseChildren,
  removeOption,
  gatherIntoMenu,
  sectionsToTabs,
  formIntoDrawer,
  splitForm,
  joinForm,
};

/**
 * @param {Widget} page
 * @param {Edit[]} edits
 */
export function applyEdits(page, edits) {
  let edited = page;
  for (const { edit, ...args } of edits) {
    edited = rewrite(edited, (widget) => EDITS[edit](widget, /** @type {any} */ (args)));
  }
  return edited;
}

/** @type {(widget: Widget, where: Partial<Widget>) => boolean} */
function matches(widget, where) {
  return Object.entries(where).every(([key, value]) => widget[/** @type {keyof Widget} */ (key)] === value);
}

/** @type {(widget: Widget, args: {where: Partial<Widget>, set: Partial<Widget>}) => Widget} */
function update(widget, { where, set }) {
  if (!matches(widget, where)) {
    return widget;
  }
  // A button that gets another operation still acts on the same record.
  const action = set.action ? { args: widget.action?.args, ...set.action } : widget.action;
  return { ...widget, ...set, action };
}

/** @type {(widget: Widget, args: {where: Partial<Widget>, widgets: Widget[]}) => Widget | Widget[]} */
function replace(widget, { where, widgets }) {
  return matches(widget, where) ? widgets : widget;
}

/** @type {(widget: Widget, args: {where: Partial<Widget>, wrapper: Widget}) => Widget} */
function wrap(widget, { where, wrapper }) {
  return matches(widget, where) ? { ...wrapper, children: [widget, ...(wrapper.children ?? [])] } : widget;
}

/** @type {(widget: Widget, args: {where: Partial<Widget>, wrapper: Widget}) => Widget} */
function wrapChildren(widget, { where, wrapper }) {
  return matches(widget, where) ? { ...widget, children: [{ ...wrapper, children: widget.children }] } : widget;
}

/** @type {(widget: Widget, args: {words: Record<string, string>}) => Widget} */
function reword(widget, { words }) {
  /** @type {(old: string) => string} */
  const say = (old) => words[old] ?? old;
  const { label, title, text, options, confirm } = widget;
  return {
    ...widget,
    label: label && say(label),
    title: title && say(title),
    text: text && say(text),
    options: options?.map((option) => ({ ...option, label: say(option.label) })),
    confirm: confirm && {
      title: say(confirm.title),
      text: say(confirm.text),
      yes: say(confirm.yes),
      no: say(confirm.no),
    },
  };
}

/**
 * Hooks are the test ids, classes and ids that the application itself gives to widgets.
 * @type {(widget: Widget) => Widget}
 */
function stripHooks(widget) {
  return { ...widget, testId: undefined, className: undefined, domId: undefined };
}

/**
 * Replaces each hook with a name like those that build tools generate.
 * @type {(widget: Widget, args: {salt: number}) => Widget}
 */
function renameHooks(widget, { salt }) {
  /** @param {string} hook */
  function generatedName(hook) {
    let hash = salt;
    for (const letter of hook) {
      hash = (hash * 31 + letter.charCodeAt(0)) % 2 ** 31;
    }
    return `x${hash.toString(36)}`;
  }
  const { testId, className, domId } = widget;
  return {
    ...widget,
    testId: testId && generatedName(testId),
    className: className && generatedName(className),
    domId: domId && generatedName(domId),
  };
}

/** @type {(widget: Widget, args: {where: Partial<Widget>}) => Widget} */
function reverseChildren(widget, { where }) {
  if (!matches(widget, where)) {
    return widget;
  }
  const children = widget.children ?? [];
  const headings = children.filter((child) => child.type === "heading");
  const others = children.filter((child) => child.type !== "heading");
  return { ...widget, children: [...headings, ...others.toReversed()] };
}

/** @type {(widget: Widget, args: {label: string}) => Widget} */
function removeOption(widget, { label }) {
  return { ...widget, options: widget.options?.filter((option) => option.label !== label) };
}

/**
 * Turns the row of controls that has `label` into a menu.
 * @type {(widget: Widget, args: {label: string, menuLabel: string, icon?: string}) => Widget}
 */
function gatherIntoMenu(widget, { label, menuLabel, icon }) {
  const controls = widget.children ?? [];
  if (widget.type !== "row" || !controls.some((control) => control.label === label)) {
    return widget;
  }
  return { ...widget, children: [{ ...menu(menuLabel, controls), icon }] };
}

/**
 * Turns the section with `title`, and the sections beside it, into tabs.
 * @type {(widget: Widget, args: {title: string}) => Widget}
 */
function sectionsToTabs(widget, { title }) {
  const children = widget.children ?? [];
  const sections = children.filter((child) => child.type === "section");
  if (!sections.some((section) => section.title === title)) {
    return widget;
  }
  const panels = sections.map((section) => ({ ...section, type: "panel" }));
  const others = children.filter((child) => child.type !== "section");
  return { ...widget, children: [...others, tabs(panels)] };
}

/**
 * Moves the form that has `label` into a drawer. A form that had no button gets one.
 * @type {(widget: Widget, args: {label: string, opener: string, apply: string}) => Widget}
 */
function formIntoDrawer(widget, { label, opener, apply }) {
  if (widget.type !== "form" || !containsLabel(widget, label)) {
    return widget;
  }
  const children = (widget.children ?? []).flatMap((child) => (child.type === "row" ? (child.children ?? []) : child));
  if (widget.submitsOnChange) {
    children.push(submit(apply));
  }
  return drawer(opener, opener, [{ ...widget, submitsOnChange: false, children }]);
}

/**
 * Splits a form into two steps. The second begins with the field that has `label`.
 * @type {(widget: Widget, args: {label: string, next: string}) => Widget}
 */
function splitForm(widget, { label, next }) {
  const children = widget.children ?? [];
  const index = children.findIndex((child) => child.label === label);
  if (widget.type !== "form" || index === -1) {
    return widget;
  }
  const panels = [panel("Step 1 of 2", children.slice(0, index)), panel("Step 2 of 2", children.slice(index))];
  return { ...widget, children: [wizard(next, panels)] };
}

/** @type {(widget: Widget) => Widget} */
function joinForm(widget) {
  if (widget.type !== "wizard") {
    return widget;
  }
  return stack((widget.children ?? []).flatMap((step) => step.children ?? []));
}
