// Tracks changes to the page, so that Rust can wait for one instead of polling.

let hasUnseenChange = false;
let lastChangeTime = performance.now();
let notifyWaiter = () => {};

new MutationObserver(() => {
  hasUnseenChange = true;
  lastChangeTime = performance.now();
  notifyWaiter();
}).observe(document, { subtree: true, childList: true, attributes: true, characterData: true });

/** Notes that Rust is looking at the page, so that only a later change is worth another look. */
function markChangesSeen() {
  hasUnseenChange = false;
}

/**
 * Resolves when the page is worth another look.
 * @param {number} timeoutMs Styles and shadow roots change unobserved, so the wait needs a limit.
 */
function waitForChange(timeoutMs) {
  return new Promise((resolve) => {
    notifyWaiter = () => resolve(null);
    setTimeout(notifyWaiter, hasUnseenChange ? 0 : timeoutMs);
  });
}

/** Returns the milliseconds since the page last changed. */
function timeSinceChange() {
  return Math.round(performance.now() - lastChangeTime);
}

/** Lets the page run what an action has queued, such as a form's submission. */
function runQueuedTasks() {
  return new Promise((resolve) => setTimeout(resolve));
}
