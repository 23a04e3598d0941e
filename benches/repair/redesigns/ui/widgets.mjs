// The neutral widgets that applications are written in. A page is a tree of plain objects, which a kit draws.

/**
 * What a button or a form does. It has one of `go`, `search` and `send`.
 * @typedef {object} Action
 * @property {string} [go] Opens this address.
 * @property {string} [search] Opens this path, with the form's values added to the current query.
 * @property {string} [send] Sends this operation, with `args` and the form's values.
 * @property {Record<string, string>} [args]
 */

/** @typedef {{title: string, text: string, yes: string, no: string}} Question */
/** @typedef {{label: string, value: string}} Option */

/**
 * @typedef {object} Widget
 * @property {string} type
 * @property {Widget[]} [children]
 * @property {string} [label] The words on a control, or beside a value. Changes find a widget by its label.
 * @property {string} [title] The heading of a section, panel, dialog or drawer.
 * @property {string} [text]
 * @property {string} [href]
 * @property {string} [name] The name under which a form sends this field.
 * @property {string | boolean} [value] A field's first value.
 * @property {Option[]} [options]
 * @property {string} [look] Another way to draw the same widget, such as `radios` for a select.
 * @property {string} [icon] Drawn in place of a button's label.
 * @property {Action} [action]
 * @property {Question} [confirm] Asked before a button acts.
 * @property {boolean} [submits] Whether a button submits its form.
 * @property {boolean} [submitsOnChange] Whether a form is submitted whenever one of its fields changes.
 * @property {boolean} [disabled]
 * @property {string} [testId]
 * @property {string} [className]
 * @property {string} [domId]
 */

/** @typedef {Partial<Widget>} More */

/** @type {(text: string) => Widget} */
export const heading = (text) => ({ type: "heading", text });

/** @type {(text: string, more?: More) => Widget} */
export const text = (text, more) => ({ type: "text", text, ...more });

/** @type {(...parts: (string | Widget)[]) => Widget} */
export const paragraph = (...parts) => ({ type: "paragraph", children: parts.map(asWidget) });

/** @type {(text: string) => Widget} */
export const notice = (text) => ({ type: "notice", text });

/** @type {(title: string, children: Widget[]) => Widget} */
export const section = (title, children) => ({ type: "section", title, children });

/** @type {(children: Widget[]) => Widget} */
export const stack = (children) => ({ type: "stack", children });

/** @type {(children: Widget[]) => Widget} */
export const row = (children) => ({ type: "row", children });

/** @type {(label: string, href: string) => Widget} */
export const link = (label, href) => ({ type: "link", label, href });

/** @type {(label: string, action: Action, more?: More) => Widget} */
export const button = (label, action, more) => ({ type: "button", label, action, ...more });

/** @type {(label: string, more?: More) => Widget} */
export const submit = (label, more) => ({ type: "button", label, submits: true, ...more });

/** @type {(action: Action, children: Widget[], more?: More) => Widget} */
export const form = (action, children, more) => ({ type: "form", action, children, ...more });

/** @type {(label: string, name: string, more?: More) => Widget} */
export const field = (label, name, more) => ({ type: "field", label, name, value: "", ...more });

/** @type {(label: string, name: string, value?: boolean) => Widget} */
export const checkbox = (label, name, value = false) => ({ type: "checkbox", label, name, value });

/**
 * @param {string} label
 * @param {string} name
 * @param {Record<string, string>} labelsByValue
 * @param {string} [value] The first option, by default.
 * @returns {Widget}
 */
export function select(label, name, labelsByValue, value) {
  const options = Object.entries(labelsByValue).map(([value, label]) => ({ label, value }));
  return { type: "select", label, name, options, value: value ?? options[0].value };
}

/** @type {(title: string, children: Widget[]) => Widget} */
export const panel = (title, children) => ({ type: "panel", title, children });

/** @type {(panels: Widget[]) => Widget} */
export const tabs = (panels) => ({ type: "tabs", children: panels });

/**
 * Shows one panel of a form at a time. The label is that of the button that leads to the next panel.
 * @type {(label: string, panels: Widget[]) => Widget}
 */
export const wizard = (label, panels) => ({ type: "wizard", label, children: panels });

/** @type {(label: string, items: Widget[]) => Widget} */
export const menu = (label, items) => ({ type: "menu", label, children: items });

// A dialog, a drawer and a popover each include the button that opens them. The label is that button's.

/** @type {(label: string, title: string, children: Widget[]) => Widget} */
export const dialog = (label, title, children) => ({ type: "dialog", label, title, children });

/** @type {(label: string, title: string, children: Widget[]) => Widget} */
export const drawer = (label, title, children) => ({ type: "drawer", label, title, children });

/** @type {(label: string, children: Widget[]) => Widget} */
export const popover = (label, children) => ({ type: "popover", label, children });

/**
 * Labelled values. With the look `tiles`, they are drawn as large figures.
 * @type {(contentsByLabel: Record<string, string | Widget>, more?: More) => Widget}
 */
export const facts = (contentsByLabel, more) => ({ type: "facts", children: entries(contentsByLabel), ...more });

/**
 * Each record maps the column headers to its cells. With the look `cards`, each record is drawn as a card.
 * @param {Record<string, string | Widget>[]} records
 * @returns {Widget}
 */
export function table(records) {
  if (records.length === 0) {
    return paragraph("Nothing to show.");
  }
  return { type: "table", children: records.map((record) => ({ type: "record", children: entries(record) })) };
}

/** @type {(contentsByLabel: Record<string, string | Widget>) => Widget[]} */
function entries(contentsByLabel) {
  return Object.entries(contentsByLabel).map(([label, content]) => ({
    type: "entry",
    label,
    children: [asWidget(content)],
  }));
}

/** @type {(content: string | Widget) => Widget} */
function asWidget(content) {
  return typeof content === "string" ? text(content) : content;
}
