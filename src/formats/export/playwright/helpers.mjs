// What an exported test may call. It gets those that it does, so each is one paragraph and uses only those below it.
import { expect, test } from "@playwright/test";

/** @typedef {import("@playwright/test").Locator} Locator @typedef {import("@playwright/test").Page} Page */

/** @type {{ env: Record<string, string | undefined> }} */
const process = Reflect.get(globalThis, "process");

/** The test's own. */
const STEP_TIMEOUT = 0;
const NUMBER_LOCALE = "en";

/** Follows the status of the page, and the requests that are still out. @param {Page} page */
export function watch(page) {
  const pending = new Set();
  const visit = {
    status: 0,
    /** A page that is never idle can still pass. */
    async settled() {
      const isIdle = async () => (await page.evaluate(() => new Promise(requestAnimationFrame))) && !pending.size;
      await expect.poll(isIdle).toBe(true).catch(Boolean);
    },
  };
  page.on("request", (request) => pending.add(request));
  page.on("requestfinished", (request) => pending.delete(request));
  page.on("requestfailed", (request) => pending.delete(request));
  page.on("response", (reply) => {
    if (reply.request().isNavigationRequest() && reply.frame() === page.mainFrame()) visit.status = reply.status();
  });
  return visit;
}

/** A path with no leading slash goes below the site's own. @param {string} site */
export function base(site) {
  return /\/[^./?#]+$/.test(new URL(site).pathname) && !/[?#]/.test(site) ? `${site}/` : site;
}

/** @param {string} name */
export function env(name) {
  const value = process.env[name];
  if (!value) throw new Error(`Set the environment variable ${name}`);
  return value;
}

/** New for each try of each test. */
export function runId() {
  const { annotations } = test.info();
  const known = annotations.find(({ type }) => type === "run");
  if (!known) annotations.push({ type: "run", description: Math.random().toString(36).slice(2, 10) });
  return annotations.find(({ type }) => type === "run")?.description ?? "";
}

/** The first such day after today. @param {number} weekday From Sunday. */
export function nextWeekday(weekday) {
  return inDays(((weekday - new Date().getDay() + 6) % 7) + 1);
}

/** @param {number} days */
export function inDays(days) {
  const date = new Date();
  date.setDate(date.getDate() + days);
  return date.toLocaleDateString("sv");
}

/** @param {string} iso @param {string} format As in `strftime`. */
export function formatDate(iso, format) {
  const [Y, m, d] = iso.split("-");
  const word = (/** @type {Intl.DateTimeFormatOptions} */ part) => new Date(`${iso}T12:00`).toLocaleString("en", part);
  const [B, A] = [word({ month: "long" }), word({ weekday: "long" })];
  /** @type {Record<string, string>} */
  const parts = { Y, y: Y.slice(2), m, d, B, b: B.slice(0, 3), A, a: A.slice(0, 3) };
  return format.replace(/%(-?)(\w)/g, (all, bare, key) => (bare ? parts[key]?.replace(/^0/, "") : parts[key]) ?? all);
}

/** @param {Page} page @param {RegExp} name */
export function inAnyRole(page, name) {
  const roles = `button link textbox searchbox combobox checkbox radio switch tab menuitem option treeitem spinbutton
    slider img heading cell row dialog navigation form region list table`.split(/\s+/);
  const named = roles.map((role) => page.getByRole(/** @type {"button"} */ (role), { name }));
  const labelled = page.getByLabel(name).or(named.reduce((all, one) => all.or(one)));
  return labelled.filter({ hasNot: labelled });
}

/** A name matches whole, in any letter case and spacing. @param {string} text */
export function whole(text) {
  return new RegExp(`^\\s*${inPattern(text.trim()).replace(/\s+/g, "\\s+")}\\s*$`, "i");
}

/** @param {string} source */
export function pattern(source, flags = "") {
  const own = source.replace(/^\(\?i\)/, "");
  return new RegExp(own, (own === source ? flags : "i") + (/\\[pP]\{/.test(own) ? "u" : ""));
}

/** @param {unknown} value */
export function inPattern(value) {
  return String(value).replace(/[\\^$.*+?()[\]{}|/]/g, "\\$&");
}

/** @param {string} id */
export function testId(id) {
  return ["testid", "test-id", "test", "qa", "cy"].map((name) => `[data-${name}="${inCss(id)}"]`).join(", ");
}

/** @param {unknown} value */
export function inCss(value) {
  return String(value).replace(/[^\p{L}\p{N}_]/gu, (letter) => `\\${letter.codePointAt(0)?.toString(16)} `);
}

/** @param {unknown} value */
export function inJson(value) {
  return JSON.stringify(String(value)).slice(1, -1);
}

/** @param {unknown} value */
export function inPointer(value) {
  return String(value).replaceAll("~", "~0").replaceAll("/", "~1");
}

/** Those that stand in a column with this header. @param {Locator} locator @param {RegExp} header */
export async function under(locator, header, timeout = STEP_TIMEOUT) {
  const headers = () =>
    locator.evaluateAll((elements) =>
      elements.map((element) => {
        const { left, right } = element.getBoundingClientRect();
        const table = element.closest("table, [role=table], [role=grid], [role=treegrid]");
        const cells = table?.querySelectorAll("thead td, th, [role=columnheader], tr:first-child td") ?? [];
        const isAbove = (/** @type {DOMRect} */ box) =>
          box.left <= (left + right) / 2 && (left + right) / 2 < box.right;
        const above = [...cells].filter((cell) => !cell.contains(element) && isAbove(cell.getBoundingClientRect()));
        return above.map((cell) => cell.textContent?.replace(/[\u2191-\u21f5\u25b2-\u25bf]/g, "") ?? "");
      }),
    );
  return among(locator, async () => (await headers()).map((names) => names.some((name) => header.test(name))), timeout);
}

/** The closest to a text, and on its line if need be. @param {Locator} locator @param {string | RegExp} text */
export async function near(locator, text) {
  /** @param {Locator} all */
  const boxes = (all) => all.evaluateAll((elements) => elements.map((each) => each.getBoundingClientRect().toJSON()));
  /** @param {DOMRect} a @param {DOMRect} b */
  const distance = (a, b) => {
    const across = Math.max(0, a.left - b.right, b.left - a.right);
    const sameLine = Math.min(a.bottom, b.bottom) - Math.max(a.top, b.top) > Math.min(a.height, b.height) / 2;
    const precedes = sameLine ? b.left < a.left : b.top < a.top;
    return (
      Math.hypot(across, Math.max(0, a.top - b.bottom, b.top - a.bottom)) + (sameLine ? 0 : 24) + (precedes ? 8 : 0)
    );
  };
  return among(locator, async () => {
    const saying = (/** @type {boolean} */ exact) =>
      locator.page().getByText(text, { exact }).filter({ visible: true });
    const anchors = await boxes(saying((await saying(true).count()) > 0));
    const gaps = (await boxes(locator)).map((box) => Math.min(...anchors.map((anchor) => distance(anchor, box))));
    return gaps.map((gap) => gap < Math.min(...gaps) + 0.5);
  });
}

/** Waits for a match that is wanted, unless `timeout` is 0. @param {Locator} locator @param {() => Promise<boolean[]>} areWanted */
export async function among(locator, areWanted, timeout = STEP_TIMEOUT) {
  let wanted = await areWanted();
  if (timeout > 0) {
    await expect(async () => {
      wanted = await areWanted();
      expect(wanted).toContain(true);
    }).toPass({ timeout });
  }
  const places = wanted.flatMap((isWanted, at) => (isWanted ? at : []));
  if (places.length === 1) return locator.nth(places[0]);
  // Playwright cannot join locators that look in every frame, so several are marked.
  const mark = `data-wanted-${Math.random().toString(36).slice(2)}`;
  await locator.evaluateAll((all, { places, mark }) => places.map((at) => all[at].toggleAttribute(mark)), {
    places,
    mark,
  });
  return locator.and(locator.page().locator(`[${mark}]`));
}

/** For an optional step. @param {() => Promise<Locator>} find */
export async function appears(find) {
  return find()
    .then((locator) => locator.first().waitFor({ timeout: 600 }))
    .then(
      () => true,
      () => false,
    );
}

/** For an `if`. @param {Page} page @param {() => Promise<Locator>} find */
export async function showsOnceSettled(page, find) {
  await settle(page);
  return (await (await find()).count()) > 0;
}

/** The tab that the last action has opened, or else the same one. @param {Page} page */
export async function followNewTab(page) {
  if (!usedTabs.includes(page)) usedTabs.push(page);
  const tabs = page.context().pages();
  const coming = () => page.context().waitForEvent("page", { timeout: 500 });
  const opened = tabs.find((tab) => !usedTabs.includes(tab)) ?? (await coming().catch(() => null));
  return useTab(opened ?? (page.isClosed() ? await closeTab(page) : page));
}

/** @param {Page} page @param {RegExp} address */
export async function switchTab(page, address) {
  const find = () =>
    [...page.context().pages(), ...usedTabs].findLast((tab) => !tab.isClosed() && address.test(tab.url()));
  await expect.poll(find, { message: `a tab at ${address}` }).toBeDefined();
  return useTab(find() ?? page);
}

/** Gives the tab that was used before it. @param {Page} page */
export async function closeTab(page) {
  await page.close();
  return useTab(usedTabs.findLast((tab) => !tab.isClosed()) ?? page.context().pages()[0]);
}

/** @param {Page} page */
export async function useTab(page) {
  usedTabs.push(page);
  await page.bringToFront();
  return page;
}

/** The latest last. @type {Page[]} */
export const usedTabs = [];

/** Notes where the inbox ends, so that only later messages count. */
export async function openMailbox() {
  mailbox.nextUid = await withInbox(async (client) => client.mailbox.uidNext);
  mailbox.read.clear();
}

/** @param {{ to: string, subject?: string, keep?: RegExp, timeout?: number }} wanted */
export async function receiveMail({ to, subject = "", keep = /.*/s, timeout = STEP_TIMEOUT }) {
  const { simpleParser } = await import(String("mailparser"));
  /** @param {any} client */
  const look = async (client) => {
    for (const { uid, source } of (
      await client.fetchAll({ uid: `${mailbox.nextUid}:*` }, { source: true })
    ).reverse()) {
      const email = await simpleParser(source);
      const recipients = [email.to, email.cc, email.headers.get("delivered-to")]
        .flat()
        .flatMap((each) => each?.value ?? []);
      const isNew = uid >= mailbox.nextUid && !mailbox.read.has(uid);
      const fits =
        recipients.some(({ address }) => fold(address ?? "") === fold(to)) &&
        fold(email.subject ?? "").includes(fold(subject));
      const match = keep.exec(email.text?.trim() ?? "") ?? keep.exec(email.subject ?? "");
      if (!isNew || !fits || !match) continue;
      mailbox.read.add(uid);
      return match.slice(1).find((group) => group !== undefined) ?? match[0];
    }
  };
  let text = "";
  await expect(async () => {
    text = await withInbox(look);
    expect(text, `a message to ${to}`).toBeDefined();
  }).toPass({ timeout });
  return text;
}

/** @param {(client: any) => Promise<any>} use */
export async function withInbox(use) {
  const { ImapFlow } = await import(String("imapflow"));
  const address = process.env.MAILBOX_URL;
  if (!address) throw new Error("Set the environment variable MAILBOX_URL");
  const url = new URL(address);
  const secure = url.protocol === "imaps:";
  const auth = { user: decodeURIComponent(url.username), pass: decodeURIComponent(url.password) };
  const doSTARTTLS = !secure && url.search !== "?tls=none";
  const client = new ImapFlow({
    host: url.hostname,
    port: Number(url.port) || undefined,
    secure,
    doSTARTTLS,
    auth,
    logger: false,
  });
  await client.connect();
  try {
    await client.mailboxOpen("INBOX", { readOnly: true });
    return await use(client);
  } finally {
    await client.logout();
  }
}

export const mailbox = { nextUid: 0, read: new Set() };

/** @param {Locator} field @param {string} value @param {{ timeout?: number }} [options] */
export async function enter(field, value, options) {
  const isSelect = await field.evaluate((element) => element.localName === "select", null, options);
  await (isSelect ? choose(field, value, options) : field.fill(value, options));
}

/** In a `<select>`, or an ARIA combobox or listbox. @param {Locator} field @param {string} option @param {{ timeout?: number }} [options] */
export async function choose(field, option, options) {
  const kind = await field.evaluate((element) => element.role ?? element.localName, null, options);
  if (kind === "select") return field.selectOption(option, options);
  if (kind !== "listbox") await field.click(options);
  return field.page().getByRole("option", { name: option, exact: true }).click(options);
}

/** @param {Locator} control @param {string} name Of a file beside this one. */
export async function upload(control, name) {
  const path = test.info().file.replace(/[^/\\]*$/, () => name);
  if (await control.evaluate((element) => element.matches("input, label"))) return control.setInputFiles(path);
  const [chooser] = await Promise.all([control.page().waitForEvent("filechooser"), control.click()]);
  return chooser.setFiles(path);
}

/** @param {Locator} control */
export async function download(control) {
  const [file] = await Promise.all([control.page().waitForEvent("download"), control.click()]);
  const path = test.info().outputPath(file.suggestedFilename());
  await file.saveAs(path);
  return path;
}

/** @param {Page} page @param {"png" | "pdf"} kind @param {string} name */
export async function capture(page, kind, name) {
  const path = test.info().outputPath(`${name}.${kind}`);
  await (kind === "pdf" ? page.pdf({ path }) : page.screenshot({ path }));
  return path;
}

/** @param {Locator} list */
export async function scrollToEnd(list) {
  await list.evaluate((element) => {
    element.scrollIntoView({ block: "end" });
    element.scrollTo({ top: element.scrollHeight });
  });
}

/**
 * The members of a list that may have no members, or several pages.
 * @param {() => Promise<Locator>} find
 * @param {{ next?: Locator, empty?: Locator, maxPages: number }} options With those of `read`.
 */
export async function readPages(find, { next, empty, maxPages, ...options }) {
  const page = /** @type {Locator} */ (next ?? empty).page();
  if (empty) {
    await Promise.any([empty.first().waitFor(), find().then((rows) => read(rows, options))]);
    await settle(page);
    if (await empty.count()) return [];
  }
  const members = [];
  let previous = /** @type {string[]} */ ([]);
  for (let number = 1; ; number++) {
    const found = /** @type {unknown[]} */ (await read(await find(), options));
    const shown = await (await find()).allInnerTexts();
    const isLonger = number > 1 && previous.every((text, at) => shown[at] === text);
    members.push(...found.slice(isLonger ? members.length : 0));
    const hasNext = async () => next && (await next.count()) > 0 && (await next.last().isEnabled());
    if (!(await hasNext())) await settle(page);
    if (!next || !(await hasNext())) return members;
    expect(number, "the pages of the list").toBeLessThan(maxPages);
    await next.last().click();
    await expect.poll(async () => (await find()).allInnerTexts().catch(() => shown)).not.toEqual(shown);
    previous = shown;
  }
}

/** Waits for the page to stop loading and changing, and gives up quietly. @param {Page} page */
export async function settle(page) {
  await page.waitForLoadState("networkidle", { timeout: STEP_TIMEOUT / 2 }).catch(Boolean);
  const isStill = async () => {
    const before = await page.content();
    await page.waitForTimeout(300);
    return before === (await page.content()) && (await page.locator("[aria-busy=true]:visible").count()) === 0;
  };
  await expect
    .poll(isStill, { timeout: STEP_TIMEOUT / 2 })
    .toBe(true)
    .catch(Boolean);
}

/**
 * Its text or value, or a record of its `fields`. A pattern to `keep` is awaited, and gives its first group.
 * @param {Locator} locator
 * @param {{ attribute?: string, keep?: RegExp, all?: boolean, timeout?: number, fields?: Record<string, (record: Locator) => Promise<Locator>> }} options
 */
export async function read(locator, { attribute, keep, all, fields, timeout = STEP_TIMEOUT } = {}) {
  /** @param {Element[]} elements @param {string | undefined} name */
  const valuesOf = (elements, name) =>
    /** @type {HTMLInputElement[]} */ (elements).map((each) => {
      if (name) return name === "value" && "value" in each ? each.value : each.getAttribute(name);
      if (each.matches("[type=checkbox], [type=radio]")) return String(each.checked);
      if (each instanceof HTMLSelectElement) return [...each.selectedOptions].map(({ label }) => label).join(", ");
      return each.matches("input, textarea") ? each.value : each.innerText.replace(/\s+/g, " ").trim();
    });
  /** @param {Locator} match */
  const recordOf = async (match) => {
    const record = /** @type {Record<string, string | null>} */ ({});
    for (const [name, find] of Object.entries(fields ?? {})) {
      const found = await (await find(match)).evaluateAll(valuesOf, undefined);
      expect(found.length, `matches of the field ${name}`).toBeLessThan(2);
      record[name] = found[0] ?? null;
    }
    return Object.values(record).some((text) => text !== null) ? [record] : [];
  };
  let values = /** @type {any[]} */ ([]);
  await expect(async () => {
    const found = await locator.evaluateAll(valuesOf, attribute);
    if (!all) expect(found, `matches of ${locator}`).toHaveLength(1);
    if (fields) {
      values = (await Promise.all((await locator.all()).map(recordOf))).flat();
      const lacking = Object.keys(fields).filter((name) => values.every((record) => record[name] === null));
      return expect(lacking, `the fields that ${locator} lacks`).toEqual([]);
    }
    const matches = found.map((text) => (text === null ? null : (keep ?? /.*/s).exec(text)));
    values = matches.flatMap((match) =>
      match ? (match.slice(1).find((group) => group !== undefined) ?? match[0]) : [],
    );
    expect(values, `what ${locator} says`).not.toHaveLength(0);
  }).toPass({ timeout });
  return all ? values : values[0];
}

/** `source` is an expression, a function or statements. @param {Page} page @param {string} source @param {object} inputs */
export async function evaluate(page, source, inputs) {
  const compiles = (/** @type {string} */ code) => {
    try {
      return Boolean(new Function(code));
    } catch {
      return false;
    }
  };
  const expression = `async (inputs) => (${source.trim().replace(/;+$/, "")}\n)`;
  const lastValue = `(inputs) => eval(${JSON.stringify(source)})`;
  const body = /\b(return|await)\b/.test(source) ? `async (inputs) => {${source}\n}` : lastValue;
  const asText = (/** @type {unknown} */ value) => (typeof value === "string" ? value : JSON.stringify(value));
  const given = JSON.stringify(inputs, (name, value) => (name ? asText(value) : value));
  const result = `Promise.resolve((${compiles(expression) ? expression : body})(${given}))`;
  return page.evaluate(`${result}.then((value) => (typeof value === "function" ? value(${given}) : value))`);
}

/** Sends them to these hosts alone. @param {Page} page @param {string[]} hosts @param {Record<string, string>} headers */
export async function addHeaders(page, hosts, headers) {
  const names = hosts.map((host) => host.replace(/^\w+:\/\/(www\.)?|[:/].*/g, ""));
  const isOwn = (/** @type {URL} */ { hostname }) =>
    names.some((name) =>
      name.startsWith("*.") ? hostname.endsWith(name.slice(1)) : hostname.replace(/^www\./, "") === name,
    );
  traffic.set(page, { headersFor: (url) => (!URL.canParse(url) || isOwn(new URL(url)) ? headers : {}) });
  await page
    .context()
    .route(isOwn, (route) => route.continue({ headers: { ...route.request().headers(), ...headers } }));
}

/** @param {Page} page @param {string} url @param {{ method: string, headers?: Record<string, string>, data?: unknown }} options */
export async function send(page, url, options) {
  const { headersFor } = traffic.get(page) ?? {};
  const reply = await page.request.fetch(url, { ...options, headers: { ...headersFor?.(url), ...options.headers } });
  traffic.set(page, { headersFor, reply });
  await expect(reply).toBeOK();
}

/** In the last reply. In a list, `field=value` picks the one item that has it. @param {Page} page @param {string} pointer */
export async function pointed(page, pointer) {
  const text = (await traffic.get(page)?.reply?.text()) ?? "";
  const plain = (/** @type {string} */ key) => key.replaceAll("~1", "/").replaceAll("~0", "~");
  let value = pointer || /^\s*[[{]/.test(text) ? JSON.parse(text) : text;
  for (const key of pointer.split("/").slice(1).map(plain)) {
    const [, field, wanted] = (Array.isArray(value) && /^(.*?)=(.*)$/s.exec(key)) || [];
    const fitting = field ? value.filter((/** @type {any} */ item) => String(item[field]) === wanted) : [value?.[key]];
    value = fitting.length === 1 ? fitting[0] : undefined;
  }
  expect(value, `the reply at ${pointer}`).toBeDefined();
  return value;
}

/**
 * The address as it is sent, and as it reads. A return address in its query is left out, unless a query is wanted.
 * @param {Page} page @param {string} wanted
 */
export function addressOf(page, wanted) {
  const whole = page.url() === "about:blank" ? (traffic.get(page)?.reply?.url() ?? "") : page.url();
  const names = "next|redir|return|continue|callback|came_from|from|goto|dest|back|service|target";
  const returnAddress = new RegExp(`([?&](?:${names})[a-z_-]*=)(?:/|%2f|http)[^&#]*`, "gi");
  const url = wanted.includes("=") ? whole : whole.replace(returnAddress, "$1");
  return `${url} ${decoded(url)}`;
}

/** Marks each field that is typed into. It gives a list that grows with what the site accepts. @param {Page} page */
export async function watchTyping(page) {
  /** @type {string[]} */
  const sent = [];
  page.on("response", (reply) => {
    if (reply.status() < 400) sent.push(fold(decoded(`${reply.url()} ${reply.request().postData() ?? ""}`)));
  });
  await page.addInitScript(() => {
    addEventListener("input", (event) => Reflect.set(event.composedPath()[0], "wasTypedInto", true), true);
  });
  return sent;
}

/** What the page shows, without typed text that no request has carried. @param {Page} page @param {string[]} sent */
export async function shownBySite(page, sent) {
  /** @param {HTMLInputElement[]} elements */
  const typedInto = (elements) =>
    elements
      .filter((each) => Reflect.get(each, "wasTypedInto") && !each.matches("select, [type=checkbox], [type=radio]"))
      .map((each) => each.value ?? each.innerText);
  const typed = await Promise.all(page.frames().map((frame) => frame.locator("*").evaluateAll(typedInto)));
  let text = await shown(page);
  for (const value of typed.flat().map(fold)) {
    const words = value.split(/[^\p{L}\p{N}]/u);
    if (!sent.some((request) => words.every((word) => request.includes(word)))) text = text.replace(value, " ");
  }
  return text;
}

/** Unlike `decodeURIComponent`, this takes a stray `%`. @param {string} text */
export function decoded(text) {
  return new URLSearchParams(`_=${text.replaceAll("&", "%26")}`).get("_") ?? "";
}

/** The text and fields of the page and its frames, or with no page the last reply. @param {Page} page */
export async function shown(page) {
  if (page.url() === "about:blank") return fold((await traffic.get(page)?.reply?.text()) ?? "");
  /** @param {Element[]} elements */
  const wordsOf = (elements) =>
    /** @type {HTMLInputElement[]} */ (elements.filter((each) => each.checkVisibility())).map((each) => {
      if (each.matches("input:not([type=password], [type=checkbox], [type=radio]), textarea")) return each.value;
      return each.matches("body") || each.parentNode instanceof ShadowRoot ? each.innerText : "";
    });
  const words = await Promise.all(page.frames().map((frame) => frame.locator("*").evaluateAll(wordsOf)));
  return fold(words.flat().join(" "));
}

/** @type {WeakMap<Page, { headersFor?: (url: string) => Record<string, string>, reply?: import("@playwright/test").APIResponse }>} */
export const traffic = new WeakMap();

/** @param {string} text */
export function fold(text) {
  return text
    .replace(/\p{Default_Ignorable_Code_Point}/gu, "")
    .replace(/\s+/g, " ")
    .trim()
    .toLowerCase();
}

/** A rule does not hold for an empty list. @param {unknown} value */
export function someTexts(value) {
  expect(texts(value)).not.toHaveLength(0);
  return texts(value);
}

/** The text of a value, or of each thing in it. @param {unknown} value @returns {string[]} */
export function texts(value) {
  if (Array.isArray(value)) return value.flatMap(texts);
  return value === undefined || value === null ? [] : [typeof value === "string" ? value : JSON.stringify(value)];
}

/** MiniJinja's filters and tests, for `compute`. @type {Record<string, (...values: any[]) => any>} */
export const jinja = {
  abs: Math.abs,
  add: (a, b) => (Array.isArray(a) ? [...a, ...b] : a + b),
  attribute: (value, path) => (path ? path.split(".").reduce(jinja.item, value) : value),
  bool: (value) => (typeof value === "object" && value ? Object.keys(value).length > 0 : Boolean(value)),
  count: (value) => jinja.length(value),
  default: (value, other = "") => (value === undefined ? other : value),
  defined: (value) => value !== undefined,
  endingwith: (text, end) => text.endsWith(end),
  eq: (a, b) => JSON.stringify(a) === JSON.stringify(b),
  even: (number) => number % 2 === 0,
  first: (items) => items[0],
  float: (value) => Number(value),
  ge: (a, b) => a >= b,
  gt: (a, b) => a > b,
  in: (value, items) => (items.includes ? items.includes(value) : value in items),
  int: (value) => Math.trunc(Number(value)),
  item: (value, key) => (typeof key === "number" ? value.at(key) : value[key]),
  join: (items, separator = "") => items.join(separator),
  last: (items) => items.at(-1),
  le: (a, b) => a <= b,
  length: (value) => (typeof value === "string" ? [...value] : Object.keys(value)).length,
  list: (value) => [...value],
  lower: (text) => text.toLowerCase(),
  lt: (a, b) => a < b,
  map: (items, how, ...rest) =>
    Array.from(items, (item) => (how.attribute ? jinja.attribute(item, how.attribute) : jinja[how](item, ...rest))),
  max: (items) => jinja.sort(items).at(-1),
  min: (items) => jinja.sort(items)[0],
  ne: (a, b) => !jinja.eq(a, b),
  none: (value) => value === null,
  number: (value, field) => {
    if (field) return { ...value, [field]: jinja.number(value[field]) };
    const number = typeof value === "number" ? value : numberIn(value);
    expect(number, `the number in ${value}`).not.toBeNaN();
    return number;
  },
  odd: (number) => number % 2 !== 0,
  reject: (items, ...rest) => jinja.rejectattr(items, "", ...rest),
  rejectattr: (items, path, test = "bool", ...rest) =>
    Array.from(items).filter((item) => !jinja[test](jinja.attribute(item, path), ...rest)),
  replace: (text, old, other) => text.replaceAll(old, () => other),
  reverse: (value) => (typeof value === "string" ? [...value].reverse().join("") : value.toReversed()),
  round: (number, digits = 0) => Number(number.toFixed(digits)),
  select: (items, ...rest) => jinja.selectattr(items, "", ...rest),
  selectattr: (items, path, test = "bool", ...rest) =>
    Array.from(items).filter((item) => jinja[test](jinja.attribute(item, path), ...rest)),
  sort: (items, { attribute, reverse } = {}) => {
    const key = (/** @type {unknown} */ item) => jinja.attribute(item, attribute);
    return Array.from(items).sort((a, b) => (Number(key(a) > key(b)) - Number(key(a) < key(b))) * (reverse ? -1 : 1));
  },
  split: (text, separator) => (separator ? text.split(separator) : text.trim().split(/\s+/)),
  startingwith: (text, start) => text.startsWith(start),
  string: (value) => String(value),
  sum: (items) => Number(items.reduce(jinja.add, 0).toPrecision(14)),
  trim: (text) => text.trim(),
  unique: (items) => [...new Set(items)],
  upper: (text) => text.toUpperCase(),
};

/** The one number in a text such as `$1,299.50`, with the decimal mark of the test's locale. @param {string} text */
export function numberIn(text, locale = NUMBER_LOCALE) {
  const numbers = [
    ...text.matchAll(/(\B[-−](?:\p{Sc}|[A-Z]{3} ?)?|(?<=\p{Sc})-)?(\d+(?:[.,]\d+|[\s'’]\d{3}\b)*)([kKM]\b)?/gu),
  ];
  if (numbers.length !== 1) return Number.NaN;
  const [, minus, written, scale] = numbers[0];
  const [, units, mark, fraction] = /^(.*?)([.,]?)(\d*)$/.exec(written.replace(/[\s'’]/g, "")) ?? [];
  const groups = fraction.length === 3 && /^[1-9]\d{0,2}$/.test(units) && !(0.5).toLocaleString(locale).includes(mark);
  const isDecimal = mark && !units.includes(mark) && !groups;
  const sign = minus || /^\(.*\p{Sc}.*\)$/u.test(text) ? "-" : "";
  const exponent = { k: "e3", K: "e3", M: "e6" }[scale] ?? "";
  return Number(`${sign}${units.replace(/[.,]/g, "")}${isDecimal ? "." : ""}${fraction}${exponent}`);
}
