// Searches and rewrites trees of widgets.

/** @import { Widget } from "./widgets.mjs" */

/**
 * Lists a widget and everything inside it.
 * @param {Widget} widget
 * @returns {Widget[]}
 */
export function allWidgets(widget) {
  return [widget, ...(widget.children ?? []).flatMap(allWidgets)];
}

/**
 * Whether the widget, or anything inside it, has this label.
 * @param {Widget} widget
 * @param {string} label
 */
export function containsLabel(widget, label) {
  return allWidgets(widget).some((inner) => inner.label === label);
}

/**
 * Replaces each widget inside `parent` with what `replace` returns for it, innermost first.
 * @param {Widget} parent
 * @param {(widget: Widget) => Widget | Widget[]} replace
 * @returns {Widget}
 */
export function rewrite(parent, replace) {
  if (!parent.children) {
    return parent;
  }
  return { ...parent, children: parent.children.flatMap((child) => replace(rewrite(child, replace))) };
}
