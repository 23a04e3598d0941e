// Wraps Playwright's methods, so that each call of a test goes through its observer.
//
// The library does not export its classes. Each is reached through the first object of it that a
// test gets.

const Module = require("node:module");

const { buildLocator, callerPosition, chainOf, describeValue, trackBuilders } = require("./locators.js");
const { currentObserver, observe, pagesWithHandlers } = require("./observer.js");

/** The methods of a locator. A page and a frame have them too, and take a selector first. */
const ELEMENT_METHODS = [
  "allInnerTexts",
  "allTextContents",
  "check",
  "clear",
  "click",
  "dblclick",
  "fill",
  "getAttribute",
  "hover",
  "innerText",
  "inputValue",
  "press",
  "pressSequentially",
  "selectOption",
  "setChecked",
  "setInputFiles",
  "tap",
  "textContent",
  "type",
  "uncheck",
  "waitFor",
  "waitForSelector",
];

/** These answer at once, whether or not there is an element, so a test may rely on there being none. */
const QUESTIONS = ["all", "count", "isHidden", "isVisible"];

const NAVIGATIONS = ["goBack", "goForward", "goto", "reload"];
const KEYBOARD_METHODS = ["insertText", "press", "type"];
const READING_METHODS = ["GET", "HEAD", "OPTIONS"];

/** @type {WeakSet<object>} */
const wrappedPrototypes = new WeakSet();

/** @type {WeakMap<object, object>} */
const pagesByKeyboard = new WeakMap();

/** Playwright's methods call each other. Only the user's own call is observed. */
let isPerforming = false;

function installWhenPlaywrightLoads() {
  const load = Reflect.get(Module, "_load");
  Reflect.set(Module, "_load", (/** @type {string} */ name, /** @type {unknown[]} */ ...rest) => {
    const library = load.call(Module, name, ...rest);
    if (name.includes("playwright") && library?.chromium && library.request) wrapLibrary(library);
    return library;
  });
}

/**
 * Calls `wrap` with an object's prototype, unless that has been done.
 * @param {object} object
 * @param {(prototype: any) => void} wrap
 */
function wrapOnce(object, wrap) {
  const prototype = Object.getPrototypeOf(object);
  if (wrappedPrototypes.has(prototype)) return;
  wrappedPrototypes.add(prototype);
  wrap(prototype);
}

/**
 * Replaces those of the methods that exist. `replacement` gets a way to call the original.
 * @param {any} prototype
 * @param {string[]} methods
 * @param {(self: any, method: string, values: any[], original: (self: any, values: any[]) => any) => any} replacement
 */
function wrapMethods(prototype, methods, replacement) {
  for (const method of methods.filter((name) => typeof prototype[name] === "function")) {
    const original = prototype[method];
    prototype[method] = function (/** @type {unknown[]} */ ...values) {
      if (isPerforming) return original.apply(this, values);
      return replacement(this, method, values, (self, given) => unobserved(() => original.apply(self, given)));
    };
  }
}

/** @param {() => unknown} call */
function unobserved(call) {
  const wasPerforming = isPerforming;
  isPerforming = true;
  try {
    return call();
  } finally {
    isPerforming = wasPerforming;
  }
}

/**
 * Has `handle` see what these methods create.
 * @param {any} prototype
 * @param {string[]} methods
 * @param {(created: any) => void} handle
 */
function onCreated(prototype, methods, handle) {
  wrapMethods(prototype, methods, async (self, _method, values, original) => {
    const created = await original(self, values);
    handle(created);
    return created;
  });
}

/** @param {any} library */
function wrapLibrary(library) {
  wrapOnce(library.chromium, (prototype) => {
    onCreated(prototype, ["launch", "connect", "connectOverCDP"], wrapBrowser);
    onCreated(prototype, ["launchPersistentContext"], wrapContext);
  });
  wrapOnce(library.request, (prototype) => onCreated(prototype, ["newContext"], wrapRequests));
}

/** @param {any} browser */
function wrapBrowser(browser) {
  wrapOnce(browser, (prototype) => {
    onCreated(prototype, ["newContext"], wrapContext);
    onCreated(prototype, ["newPage"], (page) => wrapContext(page.context()));
    wrapClose(prototype);
  });
}

/** @param {any} context */
function wrapContext(context) {
  wrapOnce(context, (prototype) => {
    wrapClose(prototype);
    wrapRouting(prototype);
  });
  wrapRequests(context.request);
  context.pages().forEach(wrapPage);
  context.on("page", wrapPage);
}

/** @param {any} page */
function wrapPage(page) {
  pagesByKeyboard.set(page.keyboard, page);
  wrapOnce(page.locator(":root"), wrapLocator);
  wrapOnce(page.frameLocator("iframe"), trackBuilders);
  wrapOnce(page.mainFrame(), wrapRoot);
  wrapOnce(page.keyboard, wrapKeyboard);
  wrapOnce(page, (prototype) => {
    wrapRoot(prototype);
    wrapClose(prototype);
    wrapRouting(prototype);
    wrapMethods(prototype, ["addLocatorHandler"], (self, _method, values, original) => {
      pagesWithHandlers.add(self);
      return original(self, values);
    });
  });
}

/**
 * @param {string} method
 * @param {unknown[]} values
 * @param {import("./locators.js").Link[]} links
 */
function describeCall(method, values, links) {
  return { method, arguments: values.map((value) => describeValue(value)), links, position: callerPosition() };
}

/** @param {any} prototype */
function wrapLocator(prototype) {
  trackBuilders(prototype);

  wrapMethods(prototype, [...ELEMENT_METHODS, ...QUESTIONS], (locator, method, values, original) => {
    const { root, links } = chainOf(locator);
    if (links.length === 0) return original(locator, values);
    return observe({
      description: describeCall(method, values, links),
      root,
      locator,
      timeout: values.at(-1)?.timeout,
      perform: (other) => original(other ?? locator, values),
    });
  });

  // Every matcher for locators ends in this method, which has no public name.
  wrapMethods(prototype, ["_expect"], (locator, _method, values, original) => {
    const { root, links } = chainOf(locator);
    if (links.length === 0) return original(locator, values);

    const [matcher, { isNot, expectedNumber, expressionArg, timeout }] = values;
    const details = { matcher, isNot, count: expectedNumber, attribute: expressionArg, timeout };
    return observe({
      description: describeCall("expect", [details], links),
      root,
      locator,
      perform: (other) => original(other ?? locator, values),
      errorIn: (result) => (result.matches === Boolean(isNot) ? "the assertion does not hold" : undefined),
    });
  });
}

/** @param {any} prototype That of a page or of a frame. */
function wrapRoot(prototype) {
  trackBuilders(prototype);

  wrapMethods(prototype, NAVIGATIONS, (root, method, values, original) =>
    observe({ description: describeCall(method, values, []), root, perform: () => original(root, values) }),
  );

  wrapMethods(prototype, [...ELEMENT_METHODS, ...QUESTIONS], (root, method, values, original) => {
    const [selector, ...rest] = values;
    const links = [{ method: "locator", arguments: [selector] }];
    return observe({
      description: { ...describeCall(method, rest, links), takesSelector: true },
      root,
      locator: buildLocator(root, links),
      timeout: rest.at(-1)?.timeout,
      perform: (other) => original(root, [other?._selector ?? selector, ...rest]),
    });
  });
}

/** @param {any} prototype */
function wrapKeyboard(prototype) {
  wrapMethods(prototype, KEYBOARD_METHODS, (keyboard, method, values, original) =>
    observe({
      description: describeCall(method, values, []),
      root: pagesByKeyboard.get(keyboard),
      perform: () => original(keyboard, values),
    }),
  );
}

/** @param {any} prototype */
function wrapClose(prototype) {
  wrapMethods(prototype, ["close"], async (self, _method, values, original) => {
    await currentObserver()?.reportClosing();
    return original(self, values);
  });
}

/**
 * Node sends these requests, so the browser's guard does not see them.
 * @param {object} requests
 */
function wrapRequests(requests) {
  const methods = ["delete", "fetch", "get", "head", "patch", "post", "put"];
  wrapOnce(requests, (prototype) => {
    wrapMethods(prototype, methods, (self, method, values, original) => {
      const request = describeRequest(method, values[0], values[1] ?? {});
      return observe({
        description: { ...describeCall(method, [request.url], []), request },
        isWrite: !READING_METHODS.includes(request.method),
        perform: () => original(self, values),
      });
    });
  });
}

/**
 * @param {string} method
 * @param {any} target A URL, or a request of the page to send again.
 * @param {any} options
 */
function describeRequest(method, target, options) {
  const copied = typeof target === "string" ? undefined : target;
  const data = options.data ?? copied?.postData();

  let body = typeof data === "string" ? data : (JSON.stringify(data ?? undefined) ?? "");
  if (options.form) body = String(new URLSearchParams(options.form));
  const isUnreadable = options.multipart || Buffer.isBuffer(data);

  return {
    method: (method === "fetch" ? (options.method ?? copied?.method() ?? "GET") : method).toUpperCase(),
    url: copied?.url() ?? target,
    query: String(new URLSearchParams(options.params ?? {})),
    body: isUnreadable ? null : body,
  };
}

/**
 * A handler may have Node send the page's request, and so go around the guard.
 * @param {any} prototype That of a page or of a context.
 */
function wrapRouting(prototype) {
  /** @type {WeakMap<object, object>} */
  const wrappedHandlers = new WeakMap();

  wrapMethods(prototype, ["route", "unroute"], (self, _method, [url, handler, ...rest], original) => {
    if (handler && !wrappedHandlers.has(handler)) {
      wrappedHandlers.set(handler, (/** @type {object} */ route, /** @type {object} */ request) => {
        wrapOnce(route, wrapRoute);
        return handler(route, request);
      });
    }
    return original(self, [url, handler && wrappedHandlers.get(handler), ...rest]);
  });
}

/** @param {any} prototype */
function wrapRoute(prototype) {
  wrapMethods(prototype, ["fetch"], async (route, _method, values, original) => {
    const method = values[0]?.method ?? route.request().method();
    if (currentObserver()?.mode === "trial" && !READING_METHODS.includes(method.toUpperCase())) {
      throw new Error("skillkeeper lets no route handler send a write during a trial");
    }
    return original(route, values);
  });
}

module.exports = { installWhenPlaywrightLoads };
