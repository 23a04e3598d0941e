// Keeps a page current, shows times in the reader's zone, sends forms to the API, and steps through replays.

export {};

const REFRESH_MS = 2000;
const FOCUSABLE = "a[href], button, input, select, summary, [tabindex]";
/** @type {[Intl.RelativeTimeFormatUnit, number][]} */
const UNITS = [
  ["day", 86400],
  ["hour", 3600],
  ["minute", 60],
];

/** @param {Date} date */
function fromNow(date) {
  const seconds = (date.getTime() - Date.now()) / 1000;
  const [unit, length] = UNITS.find(([, each]) => Math.abs(seconds) >= each) ?? [];
  if (!unit || !length) return seconds > -1 ? "soon" : "just now";
  return new Intl.RelativeTimeFormat("en").format(Math.round(seconds / length), unit);
}

/** @param {ParentNode} root */
function localise(root) {
  for (const time of root.querySelectorAll("time")) {
    const date = new Date(time.dateTime);
    const short = { month: "short", day: "numeric", hour: "2-digit", minute: "2-digit", second: "2-digit" };
    time.title = date.toLocaleString(undefined, { dateStyle: "full", timeStyle: "long" });
    time.textContent = time.matches(".relative") ? fromNow(date) : date.toLocaleString(undefined, Object(short));
  }
}

/** Replaces a region that has changed, and keeps the keyboard's place in it. @param {Element} region @param {Element} newer */
function swap(region, newer) {
  const selection = getSelection();
  const isSelected = selection && !selection.isCollapsed && region.contains(selection.anchorNode);
  if (region.innerHTML === newer.innerHTML || isSelected) return;
  const place = [...region.querySelectorAll(FOCUSABLE)].indexOf(document.activeElement ?? region);
  region.replaceChildren(...newer.childNodes);
  const focused = region.querySelectorAll(FOCUSABLE)[place];
  if (focused instanceof HTMLElement) focused.focus({ preventScroll: true });
}

/** @param {string} selector The regions to bring up to date. */
async function refresh(selector = "[data-live]") {
  const address = location.href;
  const reply = await fetch(address).catch(() => null);
  document.querySelector("#offline")?.toggleAttribute("hidden", Boolean(reply?.ok));
  if (!reply?.ok) return;
  const page = new DOMParser().parseFromString(await reply.text(), "text/html");
  if (address !== location.href) return;
  localise(page);
  document.title = page.title;
  for (const newer of page.querySelectorAll(selector)) {
    const region = document.getElementById(newer.id);
    if (region) swap(region, newer);
  }
}

/** @param {string} text */
function say(text) {
  const output = document.querySelector("#said");
  if (output) output.textContent = text;
}

/** @param {HTMLFormElement} form */
async function act(form) {
  if (form.ariaBusy) return;
  if (form.dataset.confirm && !confirm(form.dataset.confirm)) return;
  form.ariaBusy = "true";
  say(form.dataset.doing ?? "");
  const fields = [...new FormData(form)].filter(([, value]) => value !== "");
  const request = { method: "POST", headers: { "content-type": "application/json" } };
  try {
    const reply = await fetch(form.action, { ...request, body: JSON.stringify(Object.fromEntries(fields)) });
    const answer = await reply.json();
    const verdict = answer.verdict ? `The verdict: ${answer.verdict}.` : "";
    say(reply.ok ? form.dataset.done || verdict : `That did not work: ${answer.message}`);
    if (reply.ok) form.reset();
  } catch {
    say("The daemon did not answer.");
  }
  form.ariaBusy = null;
  await refresh();
}

/** @param {HTMLFormElement} form */
function filter(form) {
  const fields = [...new FormData(form)].filter(([, value]) => value !== "");
  history.replaceState(null, "", `?${new URLSearchParams(fields.map(([name, value]) => [name, String(value)]))}`);
  refresh("[data-live], [data-filtered]");
}

/** @param {Element | null} replay @param {number} step */
function seek(replay, step) {
  const slider = replay?.querySelector("input");
  if (!replay || !slider) return;
  slider.valueAsNumber += step;
  replay.querySelectorAll(".scene").forEach((scene, at) => {
    scene.toggleAttribute("hidden", at + 1 !== slider.valueAsNumber);
  });
}

document.addEventListener("submit", (event) => {
  const form = event.target;
  if (!(form instanceof HTMLFormElement) || !form.matches("[data-api], [role=search]")) return;
  event.preventDefault();
  if (form.matches("[data-api]")) act(form);
});

document.addEventListener("input", ({ target }) => {
  if (!(target instanceof Element)) return;
  const search = target.closest("form[role=search]");
  if (search instanceof HTMLFormElement) filter(search);
  seek(target.closest(".replay"), 0);
});

document.addEventListener("click", ({ target }) => {
  if (target instanceof HTMLElement && target.dataset.step)
    seek(target.closest(".replay"), Number(target.dataset.step));
});

async function keepCurrent() {
  if (!document.hidden) await refresh();
  setTimeout(keepCurrent, REFRESH_MS);
}

localise(document);
if (document.querySelector("[data-live]")) setTimeout(keepCurrent, REFRESH_MS);
