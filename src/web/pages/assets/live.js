// The dashboard's only script. It keeps a page up to date, shows times in the reader's time zone,
// sends forms to the API, and steps through replays.
//
// The templates ask for each of these through their markup:
//
//   [data-live]         a region with an id, which is replaced whenever the server's copy differs
//   [data-filtered]     a region with an id, which is replaced only when the search form changes
//   form[role=search]   a form whose fields are the page's query string
//   form[data-api]      a form that is posted as JSON; see `action_button` in components.html
//   .replay             a slider that shows one `.replay-frame` at a time

export {};

const REFRESH_INTERVAL_MS = 2000;

const STATUS_MESSAGE_MS = 8000;

/** With one of these, the server has another page to show: the sign-in form, or "not found". */
const PAGE_IS_GONE = [401, 404];

const LIVE_REGIONS = "[data-live]";
const FILTERED_REGIONS = "[data-filtered]";
const FOCUSABLE = "a[href], button, input, select, summary, [tabindex]";

/**
 * The units of a relative time, longest first, each with its length in seconds.
 * @type {[Intl.RelativeTimeFormatUnit, number][]}
 */
const TIME_UNITS = [
  ["day", 86400],
  ["hour", 3600],
  ["minute", 60],
];

/** @type {Intl.DateTimeFormatOptions} */
const SHORT_TIME_FORMAT = { month: "short", day: "numeric", hour: "2-digit", minute: "2-digit", second: "2-digit" };

/** @type {Intl.DateTimeFormatOptions} */
const FULL_TIME_FORMAT = { dateStyle: "full", timeStyle: "long" };

/**
 * Returns a text such as "3 hours ago" or "in 5 minutes".
 * @param {Date} date
 * @param {boolean} isAhead Whether it is still to come, whatever the reader's clock says.
 */
function formatRelativeTime(date, isAhead) {
  const seconds = (date.getTime() - Date.now()) / 1000;

  for (const [unit, unitSeconds] of TIME_UNITS) {
    if (Math.abs(seconds) >= unitSeconds) {
      return new Intl.RelativeTimeFormat("en").format(Math.round(seconds / unitSeconds), unit);
    }
  }
  return isAhead ? "soon" : "just now";
}

/**
 * Rewrites each `<time>` for the reader's time zone.
 * @param {ParentNode} root
 */
function localiseTimes(root) {
  for (const time of root.querySelectorAll("time")) {
    const date = new Date(time.dateTime);
    time.title = date.toLocaleString(undefined, FULL_TIME_FORMAT);

    if (time.matches(".relative")) {
      time.textContent = formatRelativeTime(date, time.matches(".ahead"));
    } else {
      time.textContent = date.toLocaleString(undefined, SHORT_TIME_FORMAT);
    }
  }
}

/**
 * Returns whether the reader has selected text in a region.
 * @param {Element} region
 */
function holdsSelection(region) {
  const selection = getSelection();
  return selection !== null && !selection.isCollapsed && region.contains(selection.anchorNode);
}

/**
 * Returns what a control is known by from one version of a region to the next.
 * @param {Element} control
 */
function identityOf(control) {
  const row = control.closest("tr, li, article")?.querySelector("a[href]")?.getAttribute("href");
  const form = control.closest("form");

  // Pause and Resume take each other's place, and a skill's latest run has a new address each time.
  const action = form?.getAttribute("action")?.replace("/resume", "/pause");
  const address = control.getAttribute("href")?.replace(/^\/runs\/.*/, "/runs/");
  return JSON.stringify([control.tagName, row, action, address ?? (form ? "" : control.textContent)]);
}

/**
 * Returns the controls of a region that have an identity.
 * @param {Element} region
 * @param {string} identity
 */
function controlsWith(region, identity) {
  return [...region.querySelectorAll(FOCUSABLE)].filter((control) => identityOf(control) === identity);
}

/**
 * Replaces the content of a region that has changed, and keeps the focus on the same control.
 * @param {Element} region
 * @param {Element} newRegion
 */
function updateRegion(region, newRegion) {
  if (region.innerHTML === newRegion.innerHTML || holdsSelection(region)) return;

  const focused = document.activeElement;
  const identity = focused && region.contains(focused) ? identityOf(focused) : "";
  const index = focused ? controlsWith(region, identity).indexOf(focused) : -1;

  region.replaceChildren(...newRegion.childNodes);

  const successor = controlsWith(region, identity)[index];
  if (successor instanceof HTMLElement) successor.focus({ preventScroll: true });
}

/**
 * Fetches the page again, and updates some of its regions.
 * @param {string} selector Selects the regions to update.
 */
async function refresh(selector) {
  const url = location.href;
  const response = await fetch(url).catch(() => null);
  if (response && PAGE_IS_GONE.includes(response.status)) {
    location.reload();
    return;
  }

  document.querySelector("#offline")?.toggleAttribute("hidden", Boolean(response?.ok));
  if (!response?.ok) return;

  const newPage = new DOMParser().parseFromString(await response.text(), "text/html");

  // The reader has changed the search meanwhile, so this response is out of date.
  if (url !== location.href) return;

  localiseTimes(newPage);
  document.title = newPage.title;
  for (const newRegion of newPage.querySelectorAll(selector)) {
    const region = document.getElementById(newRegion.id);
    if (region) updateRegion(region, newRegion);
  }
}

/** Refreshes the live regions at intervals, while the page is visible. */
async function refreshPeriodically() {
  if (!document.hidden) await refresh(LIVE_REGIONS);
  setTimeout(refreshPeriodically, REFRESH_INTERVAL_MS);
}

/** The timer that takes the status message away. */
let statusTimer = 0;

/**
 * @param {string} text
 * @param {{stays?: boolean}} [options] A message that stays waits for the next one.
 */
function showStatusMessage(text, { stays = false } = {}) {
  const element = document.querySelector("#status-message");
  if (element) element.textContent = text;

  clearTimeout(statusTimer);
  if (text && !stays) statusTimer = setTimeout(() => showStatusMessage(""), STATUS_MESSAGE_MS);
}

/**
 * Says what came of a check that a button has asked for.
 * @param {{verdict?: string, reason?: string, is_repairing?: boolean}} check
 */
function describeCheck(check) {
  if (check.reason) return `Nothing is repaired: ${check.reason}.`;
  if (check.is_repairing) return "It fails. A repair is being looked for.";
  return check.verdict ? `The verdict: ${check.verdict}.` : "";
}

/**
 * Returns the name and value of each field that is not empty.
 * @param {HTMLFormElement} form
 */
function filledFields(form) {
  return [...new FormData(form)].filter(([, value]) => value !== "");
}

/**
 * Posts a form to the API as JSON, and shows the outcome.
 * @param {HTMLFormElement} form
 */
async function submitToApi(form) {
  if (form.ariaBusy) return;
  if (form.dataset.confirm && !confirm(form.dataset.confirm)) return;

  form.ariaBusy = "true";
  showStatusMessage(form.dataset.doing ?? "", { stays: true });

  try {
    const response = await fetch(form.action, {
      method: "POST",
      headers: { "content-type": "application/json" },
      body: JSON.stringify(Object.fromEntries(filledFields(form))),
    });
    const body = await response.json();

    if (response.ok) {
      showStatusMessage(form.dataset.done || describeCheck(body));
      form.reset();
    } else {
      showStatusMessage(`That did not work: ${body.message}`);
    }
  } catch {
    showStatusMessage("The daemon did not answer.");
  }

  form.ariaBusy = null;
  await refresh(LIVE_REGIONS);
}

/**
 * Puts the search form's fields into the URL, and shows the skills that match.
 * @param {HTMLFormElement} form
 */
function applySearch(form) {
  const query = new URLSearchParams();
  for (const [name, value] of filledFields(form)) {
    query.append(name, String(value));
  }

  history.replaceState(null, "", `?${query}`);
  refresh(`${LIVE_REGIONS}, ${FILTERED_REGIONS}`);
}

/**
 * Moves a replay's slider, and shows only the frame that it then points at.
 * @param {Element} replay
 * @param {number} offset How many frames to move by.
 */
function moveReplay(replay, offset) {
  const slider = replay.querySelector("input");
  if (!slider) return;

  slider.valueAsNumber += offset;

  // The slider counts from 1.
  const shownIndex = slider.valueAsNumber - 1;
  for (const [index, frame] of replay.querySelectorAll(".replay-frame").entries()) {
    frame.toggleAttribute("hidden", index !== shownIndex);
  }
}

// The listeners are on the document, because a refresh replaces the elements inside it.

document.addEventListener("submit", (event) => {
  const form = event.target;
  if (!(form instanceof HTMLFormElement)) return;

  if (form.matches("[data-api]")) {
    event.preventDefault();
    submitToApi(form);
  } else if (form.matches("[role=search]")) {
    // The search was applied while the reader typed.
    event.preventDefault();
  }
});

document.addEventListener("input", ({ target }) => {
  if (!(target instanceof Element)) return;

  const searchForm = target.closest("form[role=search]");
  if (searchForm instanceof HTMLFormElement) applySearch(searchForm);

  const replay = target.closest(".replay");
  if (replay) moveReplay(replay, 0);
});

// The second click of a double click may land on the button that has taken the first one's place.
document.addEventListener("click", (event) => {
  if (event.detail > 1 && event.target instanceof Element && event.target.closest("form[data-api] button")) {
    event.preventDefault();
  }
});

document.addEventListener("click", ({ target }) => {
  if (!(target instanceof HTMLElement) || !target.dataset.step) return;

  const replay = target.closest(".replay");
  if (replay) moveReplay(replay, Number(target.dataset.step));
});

localiseTimes(document);
if (document.querySelector(LIVE_REGIONS)) setTimeout(refreshPeriodically, REFRESH_INTERVAL_MS);
