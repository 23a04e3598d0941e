// Reads the page as a whole: its text, its identity, and what triage needs to know about it.

const MAX_PAGE_TEXT_LENGTH = 3000;
const MAX_LISTED_CONTROLS = 200;

/** CAPTCHAs and similar widgets. The badge of an invisible reCAPTCHA asks nothing of a visitor. */
const CHALLENGES = `iframe:is([src*=captcha i], [title*=captcha i], [src*="challenges.cloudflare.com"],
    [src*=arkoselabs]):not([src*="size=invisible"]),
  [class*=captcha i]:not(.grecaptcha-badge, .grecaptcha-badge *, body, html),
  [id*=captcha i], .cf-turnstile, #challenge-form`;

const LOADING_WORDS = /^(loading|please wait|one moment)\b.{0,30}$/i;
const LOADING_MARKUP = `[aria-busy=true], progress:not([value]), [role=progressbar]:not([aria-valuenow]),
  [class*=spinner i], [class*=skeleton i]`;

/** Returns all of the page's visible text. */
function wholeText() {
  return document.documentElement ? textOf(document.documentElement) : "";
}

/** Returns the host that the document belongs to. An `about:blank` frame has its creator's. */
function documentHost() {
  return (URL.parse(origin) ?? location).hostname;
}

/**
 * Returns, for each of `texts`, whether the page shows it.
 * @param {string[]} texts
 * @param {string[]} unsent What the route has typed, and no request has carried yet.
 * @param {boolean[]} mustBeDrawn For each text, whether it counts only where it is drawn.
 */
async function shows(texts, unsent, mustBeDrawn) {
  markChangesSeen();
  const root = document.documentElement;
  if (!root) return texts.map(() => false);

  const look = () => {
    const drawn = mustBeDrawn.includes(true) ? shownTexts(root, cleanText(drawnText(root)), unsent) : [];
    const seen = mustBeDrawn.includes(false) ? shownTexts(root, seenTextOf(root), unsent) : [];
    return texts.map((text, index) =>
      (mustBeDrawn[index] ? drawn : seen).some((shownText) => comparable(shownText).includes(comparable(text))),
    );
  };
  const areShown = look();

  const unseen = texts.filter((text, index) => !areShown[index] && comparable(textOf(root)).includes(comparable(text)));
  if (unseen.length === 0) return areShown;

  await scrollToReveal(unseen.flatMap((text) => findByText(descendants(document), substringMatcher({ text }))));
  return withCaches(look);
}

/** Returns the pieces of text that a person can see, in the order of the page. */
function seenPieces() {
  return descendants(document).filter(hasOwnText).map(seenTextOf).filter(Boolean);
}

/** Returns whether the page says that something is still loading. */
function showsLoadingSign() {
  return descendants(document).some(isLoadingSign);
}

/** @param {Element} element */
function isLoadingSign(element) {
  const saysSo = element.matches(LOADING_MARKUP) || (!element.childElementCount && LOADING_WORDS.test(textOf(element)));
  return saysSo && isVisible(element) && isInSight(element);
}

/**
 * Returns the page's text and the values of its fields, without the fields and editors that hold
 * unsent text.
 * @param {Element} root
 * @param {string} rootText
 * @param {string[]} unsent
 */
function shownTexts(root, rootText, unsent) {
  const values = descendants(root).filter(showsItsValue).map(shownValue);
  let pageText = rootText;
  if (unsent.length === 0) return [pageText, ...values];

  const typed = unsent.map(lettersAndDigits);

  /** @param {string} text */
  const holdsUnsent = (text) => typed.some((typedText) => lettersAndDigits(text).includes(typedText));

  for (const editor of descendants(root).filter(isOutermostEditor)) {
    if (holdsUnsent(textOf(editor))) pageText = pageText.replace(textOf(editor), " ");
  }
  return [pageText, ...values.filter((value) => !holdsUnsent(value))];
}

/**
 * Drops the punctuation that an input mask may add to what is typed. A text that has nothing else
 * is kept as it is.
 * @param {string} text
 */
function lettersAndDigits(text) {
  return comparable(text).replace(/[^\p{L}\p{N}]/gu, "") || text;
}

/** @param {Element} element */
function showsItsValue(element) {
  const hasTextValue = isField(element) && !element.matches("[type=password], [type=checkbox], [type=radio]");
  return hasTextValue && isVisible(element) && isInSight(element);
}

/** @param {Element} element */
function isOutermostEditor(element) {
  return isContentEditable(element) && !element.parentElement?.isContentEditable;
}

/** Returns enough of the page to recognise it again. */
function landmark() {
  const heading = mainHeading(document);
  return {
    url: location.href,
    title: pageTitle(),
    heading: heading ? truncate(textOf(heading), MAX_TEXT_LENGTH) : "",
  };
}

function pageTitle() {
  return truncate(cleanText(document.title), MAX_TEXT_LENGTH);
}

/** Returns what triage needs to know about the page. */
function facts() {
  const visible = descendants(document).filter(isVisible);
  const controls = visible.filter(isOwnControl);
  const alerts = visible.filter((element) => element.matches("[role=alert], [aria-live=assertive]"));

  return {
    title: pageTitle(),
    text: truncate(wholeText(), MAX_PAGE_TEXT_LENGTH),
    hasChallengeWidget: visible.some((element) => element.matches(CHALLENGES)),
    controls: controls.slice(0, MAX_LISTED_CONTROLS).map(brief),
    hasPicture: visible.some((element) => element.matches("img, svg, canvas, video, iframe, embed, object")),
    isLoading: showsLoadingSign(),
    asksForPassword: asksForPassword(),
    alerts: alerts.map((alert) => truncate(textOf(alert), MAX_TEXT_LENGTH)).filter(Boolean),
  };
}

/**
 * Returns whether an element is a visible control, other than one of a CAPTCHA.
 * @param {Element} element
 */
function isOwnControl(element) {
  return element.matches(CONTROLS) && isVisible(element) && !closest(element, CHALLENGES);
}

/** @param {number} limit */
function hasMoreControlsThan(limit) {
  let count = 0;
  for (const element of descendants(document)) {
    if (isOwnControl(element)) count++;
    if (count > limit) return true;
  }
  return false;
}

/** Two password fields, or one for a new password, set a password and do not ask for it. */
function asksForPassword() {
  const fields = descendants(document).filter(
    (element) => element instanceof HTMLInputElement && element.type === "password" && isVisible(element),
  );
  return fields.length === 1 && !fields[0].matches("[autocomplete=new-password]");
}
