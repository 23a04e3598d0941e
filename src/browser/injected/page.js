// The page as a whole: its text, its changes, and what evidence and triage need to know of it.

let changedSinceLook = false;
let lastChange = performance.now();
let onChange = () => {};

new MutationObserver(() => {
  [changedSinceLook, lastChange] = [true, performance.now()];
  onChange();
}).observe(document, { subtree: true, childList: true, attributes: true, characterData: true });

/** Resolves when the page is worth another look. Styles and shadow roots change unseen, hence the limit. @param {number} limit */
function changed(limit) {
  return new Promise((resolve) => {
    onChange = () => resolve(null);
    setTimeout(onChange, changedSinceLook ? 0 : limit);
  });
}

const quietFor = () => Math.round(performance.now() - lastChange);

/** Lets the page run what an action has queued, such as a form's submission. */
const nextTask = () => new Promise((resolve) => setTimeout(resolve));

const frameIds = () =>
  descendants(document)
    .filter((each) => isFrame(each) && isVisible(each))
    .map(idOf);

/** A mask may add punctuation to what is typed, so only letters and digits are compared. @param {string} text */
const lettersOf = (text) => comparable(text).replace(/[^\p{L}\p{N}]/gu, "") || text;

/**
 * The page's text and the values of its fields, without the fields and editors that hold unsent text.
 * @param {Element} root
 * @param {string[]} unsent
 */
function shownTexts(root, unsent) {
  if (unsent.length === 0) return [textOf(root), ...fieldValues(root)];

  const typed = unsent.map(lettersOf);
  const holdsUnsent = (/** @type {string} */ text) => typed.some((each) => lettersOf(text).includes(each));
  let pageText = textOf(root);
  for (const editor of descendants(root).filter(isEditor)) {
    if (holdsUnsent(textOf(editor))) pageText = pageText.replace(textOf(editor), " ");
  }
  return [pageText, ...fieldValues(root).filter((value) => !holdsUnsent(value))];
}

/** Whether the element is the outermost one of an editable region. @param {Element} element */
const isEditor = (element) =>
  element instanceof HTMLElement && element.isContentEditable && !element.parentElement?.isContentEditable;

/**
 * For each text, whether the page shows it.
 * @param {string[]} texts
 * @param {string[]} unsent What the route typed, and no request has carried yet.
 */
function shows(texts, unsent) {
  changedSinceLook = false;
  const root = document.documentElement;
  const shown = root ? shownTexts(root, unsent).map(comparable) : [];
  return texts.map((text) => shown.some((each) => each.includes(comparable(text))));
}

function landmark() {
  const heading = mainHeading(document);
  return {
    url: location.href,
    title: shortened(fold(document.title), 200),
    heading: heading ? shortened(textOf(heading), 200) : "",
  };
}

const CHALLENGES = `iframe:is([src*=captcha i], [title*=captcha i], [src*="challenges.cloudflare.com"], [src*=arkoselabs]):not([src*="size=invisible"]),
  [class*=captcha i]:not(.grecaptcha-badge, .grecaptcha-badge *, body, html), [id*=captcha i], .cf-turnstile, #challenge-form`;

function facts() {
  const visible = descendants(document).filter(isVisible);
  const text = document.documentElement ? textOf(document.documentElement) : "";
  const passwords = visible.filter((each) => each.matches("input[type=password]"));
  return {
    title: shortened(fold(document.title), 200),
    text: shortened(text, 3000),
    hasChallengeWidget: visible.some((each) => each.matches(CHALLENGES)),
    controls: visible
      .filter((each) => each.matches(CONTROLS) && !closest(each, CHALLENGES))
      .map(brief)
      .slice(0, 200),
    // Two password fields, or a new one, set a password and do not ask for it.
    asksForPassword: passwords.length === 1 && !passwords[0].matches("[autocomplete=new-password]"),
    alerts: visible
      .filter((each) => each.matches("[role=alert], [aria-live=assertive]"))
      .map((each) => shortened(textOf(each), 200))
      .filter(Boolean),
  };
}

/** Fields that were given a secret, which may be a one-time code that nothing else knows. @type {WeakSet<Element>} */
const givenSecrets = new WeakSet();
/** @type {Animation[]} */
let masks = [];

/** Everything legible, for the caller to look for secrets in. The secrets themselves never come here. */
function legible() {
  const elements = descendants(document).filter((each) => (hasOwnText(each) || isField(each)) && isVisible(each));
  return elements.map((each) => ({
    id: idOf(each),
    text: isField(each) ? shownValue(each) || (each.getAttribute("placeholder") ?? "") : textOf(each),
    label: (isField(each) && nameOf(each)) || textBefore(each),
  }));
}

/** The end of the text before an element, or before the cell that holds it. @param {Element} element */
function textBefore(element) {
  const before = element.previousElementSibling ?? element.parentElement?.previousElementSibling;
  return (before?.textContent ?? "").trim().slice(-40);
}

/** The names and values in local and session storage. */
function storedItems() {
  try {
    return [...Object.entries(localStorage), ...Object.entries(sessionStorage)];
  } catch {
    // A sandboxed frame or an error page has neither.
    return [];
  }
}

/** Blacks out elements until the next call. An animation does it without changing the page. @param {number[] | null} elementIds */
function mask(elementIds) {
  for (const each of masks) each.cancel();
  const hidden = elementIds
    ? descendants(document).filter((each) => givenSecrets.has(each) || elementIds.includes(ids.get(each) ?? -1))
    : [];
  masks = hidden.map((each) =>
    each.animate({ backgroundColor: "#000", filter: "brightness(0)" }, { fill: "forwards" }),
  );
}

/** @param {{ name: string, value: string }[]} items Stored first. */
function localItems(items) {
  for (const { name, value } of items) localStorage.setItem(name, value);
  return Array.from({ length: localStorage.length }, (_, at) => localStorage.key(at) ?? "").map((name) => ({
    name,
    value: localStorage.getItem(name),
  }));
}
