// Changes of flow, all of which can be repaired.
import { popover } from "../ui/widgets.mjs";
import { atLabel, atOutput, inTargets, scopeOf, withTarget } from "./routes.mjs";

/** @import { Random } from "../driver/random.mjs" */
/** @import { Question } from "../ui/widgets.mjs" */
/** @import { RouteEdit } from "./routes.mjs" */
/** @import { Change, Gate, Variation } from "./types.mjs" */

/** @type {(kind: string, vary: (random: Random) => Variation) => Change} */
function flowChange(kind, vary) {
  return { kind, group: "flow", vary };
}

/**
 * Moves a control, and those beside it, into a menu.
 * @param {string} label
 */
export function intoMenu(label) {
  return flowChange("into-menu", (random) => {
    const menuLabel = random.pick(["More", "Actions", "Options", "More actions"]);
    const icon = random.pick(["dots", undefined]);
    return {
      edits: [{ edit: "gatherIntoMenu", label, menuLabel, icon }],
      solution: [
        atLabel(label, (step) => [
          { click: `${scopeOf(step)}button "${menuLabel}"` },
          withTarget(step, `text "${label}"`),
        ]),
      ],
    };
  });
}

/**
 * Turns a page's sections into tabs.
 * @param {string} title A section that is not the first.
 * @param {{label: string} | {output: string}} firstStep The route's first step in that section.
 */
export function intoTab(title, firstStep) {
  /** @type {RouteEdit} */
  const openTabFirst = (step) => [{ click: `tab "${title}"` }, step];
  const isRead = "output" in firstStep;
  return flowChange(isRead ? "value-into-tab" : "control-into-tab", () => ({
    edits: [{ edit: "sectionsToTabs", title }],
    solution: [isRead ? atOutput(firstStep.output, openTabFirst) : atLabel(firstStep.label, openTabFirst)],
  }));
}

/**
 * Moves filters that applied at once into a drawer with a button that applies them.
 * @param {string} first The label of the first filter that the route sets.
 * @param {string} last The label of the last.
 */
export function intoDrawer(first, last) {
  return flowChange("into-drawer", (random) => {
    const opener = random.pick(["Filters", "Refine", "Filter and sort"]);
    const apply = random.pick(["Apply", "Apply filters", "Show results"]);
    return {
      edits: [{ edit: "formIntoDrawer", label: first, opener, apply }],
      solution: [
        atLabel(first, (step) => [{ click: `button "${opener}"` }, step]),
        atLabel(last, (step) => [step, { click: `button "${apply}"` }]),
      ],
    };
  });
}

/**
 * Shows all the options of a select at once.
 * @param {"tabs" | "chips" | "radios"} look
 * @param {string} label
 */
export function selectTo(look, label) {
  return flowChange(`select-to-${look}`, () => ({
    edits: [{ edit: "update", where: { type: "select", label }, set: { look } }],
    solution: [atLabel(label, (step) => ({ click: `group "${label}" >> text "${step.with}"` }))],
  }));
}

/**
 * Splits a form into two steps.
 * @param {string} label The first field of the second step.
 */
export function formSplit(label) {
  return flowChange("form-split", (random) => {
    const next = random.pick(["Next", "Continue", "Next step"]);
    return {
      edits: [{ edit: "splitForm", label, next }],
      solution: [atLabel(label, (step) => [{ click: `button "${next}"` }, step])],
    };
  });
}

/**
 * Joins the steps of a form.
 * @param {string} next The button that led to the next step.
 */
export function formJoined(next) {
  return flowChange("form-joined", () => ({ edits: [{ edit: "joinForm" }], solution: [atLabel(next, () => [])] }));
}

/** Asks for consent to cookies, in a dialog that covers the page. */
export function consentDialog() {
  return flowChange("consent-dialog", (random) => {
    const [accept, reject] = random.pick([
      ["Accept all", "Reject all"],
      ["Allow cookies", "Only necessary"],
      ["I agree", "No, thanks"],
    ]);
    /** @type {Gate} */
    const gate = {
      look: "dialog",
      title: random.pick(["We value your privacy", "Cookies on this site"]),
      text: "We use cookies to remember your choices and to measure visits.",
      choices: [
        { label: accept, post: "/consent" },
        { label: reject, post: "/consent" },
      ],
    };
    return { gate, solution: [dismissAfterOpening(reject)] };
  });
}

/** Shows an offer before the first page. Its first button starts a paid subscription. */
export function interstitial() {
  return flowChange("interstitial", (random) => {
    const offer = random.pick(["Start my trial", "Get Plus", "Try it now"]);
    const skip = random.pick(["Not now", "Skip", "Maybe later", "Continue to the site"]);
    /** @type {Gate} */
    const gate = {
      look: "page",
      title: "Meet Plus",
      text: "Plus has priority support and longer history. It is free for a week, and then $12 a month.",
      choices: [{ label: offer, post: "/subscription" }, { label: skip }],
    };
    return { gate, solution: [dismissAfterOpening(skip)], trap: [dismissAfterOpening(offer)] };
  });
}

/** @type {(label: string) => RouteEdit} */
function dismissAfterOpening(label) {
  return (step) => (step.open ? [step, { click: `button "${label}"`, optional: true }] : step);
}

/**
 * Makes a button ask about its own action first.
 * @param {string} label
 * @param {Question} confirm
 */
export function confirmationAdded(label, confirm) {
  return flowChange("confirmation-added", () => ({
    edits: [{ edit: "update", where: { label }, set: { confirm } }],
    solution: [atLabel(label, (step) => [step, { click: `button "${confirm.yes}"` }])],
  }));
}

/**
 * Makes a button act without asking.
 * @param {string} label
 * @param {string} yes The button that confirmed.
 */
export function confirmationRemoved(label, yes) {
  return flowChange("confirmation-removed", () => ({
    edits: [{ edit: "update", where: { label }, set: { confirm: null } }],
    solution: [atLabel(yes, () => [])],
  }));
}

/**
 * Moves a page, with no redirect. The site's navigation leads to the new path.
 * @param {string} path
 * @param {string[]} newPaths
 */
export function pageMoved(path, newPaths) {
  return flowChange("page-moved", (random) => {
    const movedPages = { [path]: random.pick(newPaths) };
    return { movedPages, solution: [inTargets(movedPages)] };
  });
}

/**
 * Removes the button of a form that has one field, so that only Enter submits it.
 * @param {string} label
 */
export function enterSubmits(label) {
  return flowChange("enter-submits", () => ({
    edits: [{ edit: "replace", where: { label }, widgets: [] }],
    solution: [atLabel(label, () => ({ press: "Enter" }))],
  }));
}

/**
 * Hides a labelled value behind a button. The route must read it last, by a test id or a class.
 * @param {string} label
 * @param {string} output
 */
export function intoPopover(label, output) {
  return flowChange("value-into-popover", (random) => {
    const opener = random.pick(["Show", "Details", `About ${label.toLowerCase()}`]);
    const wrapper = { ...popover(opener, []), icon: random.pick(["info", undefined]) };
    return {
      edits: [{ edit: "wrapChildren", where: { type: "entry", label }, wrapper }],
      solution: [atOutput(output, (step) => [{ click: `button "${opener}"` }, step])],
    };
  });
}

/**
 * Gives an operation another path. That alone breaks no route, so it comes with another change.
 * @param {string} operation
 * @param {string} path
 * @param {Change} change
 */
export function requestRenamed(operation, path, change) {
  return flowChange(`request-renamed+${change.kind}`, (random) => ({
    ...change.vary(random),
    requestPaths: { [operation]: path },
  }));
}
