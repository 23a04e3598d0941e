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
 */
function formatRelativeTime(date) {
  const seconds = (date.getTime() - Date.now()) / 1000;

  for (const [unit, unitSeconds] of TIME_UNITS) {
    if (Math.abs(seconds) >= unitSeconds) {
      return new Intl.RelativeTimeFormat("en").format(Math.round(seconds / unitSeconds), unit);
    }
  }
  return seconds > -1 ? "soon" : "just now";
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
      time.textContent = formatRelativeTime(date);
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
 * Replaces the content of a region that has changed, and keeps the keyboard's place in it.
 * @param {Element} region
 * @param {Element} newRegion
 */
function updateRegion(region, newRegion) {
  if (region.innerHTML === newRegion.innerHTML || holdsSelection(region)) return;

  const focusable = [...region.querySelectorAll(FOCUSABLE)];
  const focusIndex = document.activeElement ? focusable.indexOf(document.activeElement) : -1;

  region.replaceChildren(...newRegion.childNodes);

  const elementToFocus = region.querySelectorAll(FOCUSABLE)[focusIndex];
  if (elementToFocus instanceof HTMLElement) elementToFocus.focus({ preventScroll: true });
}

/**
 * Fetches the page again, and updates some of its regions.
 * @param {string} selector Selects the regions to update.
 */
async function refresh(selector) {
  const url = location.href;
  const response = await fetch(url).catch(() => null);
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

/** @param {string} text */
function showStatusMessage(text) {
  const element = document.querySelector("#status-message");
  if (element) element.textContent = text;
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
  showStatusMessage(form.dataset.doing ?? "");

  try {
    const response = await fetch(form.action, {
      method: "POST",
      headers: { "content-type": "application/json" },
      body: JSON.stringify(Object.fromEntries(filledFields(form))),
    });
    const body = await response.json();

    if (response.ok) {
      const verdict = body.verdict ? `The verdict: ${body.verdict}.` : "";
      showStatusMessage(form.dataset.done || verdict);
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

document.addEventListener("click", ({ target }) => {
  if (!(target instanceof HTMLElement) || !target.dataset.step) return;

  const replay = target.closest(".replay");
  if (replay) moveReplay(replay, Number(target.dataset.step));
});

localiseTimes(document);
if (document.querySelector(LIVE_REGIONS)) setTimeout(refreshPeriodically, REFRESH_INTERVAL_MS);
