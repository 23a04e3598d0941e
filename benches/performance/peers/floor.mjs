// The floor: only loads the four pages, in a fresh context for each check, two at a time. The browser has our flags.
import { spawn } from "node:child_process";
import { EventEmitter, once } from "node:events";
import { mkdtempSync, readFileSync } from "node:fs";

const { CHECKS, SITE, SKILLKEEPER_BROWSER, TMPDIR } = process.env;
const flags = readFileSync("src/browser/cdp/flags.txt", "utf8").match(/^--.*/gm);
flags.push("--headless", `--user-data-dir=${mkdtempSync(`${TMPDIR}/floor-`)}`);
if (process.getuid() === 0) flags.push("--no-sandbox");
const browser = spawn(SKILLKEEPER_BROWSER, flags, {
  detached: true,
  stdio: ["ignore", "ignore", "ignore", "pipe", "pipe"],
});

const incoming = new EventEmitter();
let unfinished = "";
browser.stdio[4].setEncoding("utf8").on("data", (text) => {
  const messages = (unfinished + text).split("\0");
  unfinished = messages.pop();
  for (const message of messages.map((json) => JSON.parse(json))) {
    incoming.emit(String(message.id ?? `${message.sessionId} ${message.method}`), message);
  }
});

let lastId = 0;
async function call(method, params, sessionId) {
  const id = ++lastId;
  browser.stdio[3].write(`${JSON.stringify({ id, method, params, sessionId })}\0`);
  const [{ result, error }] = await once(incoming, String(id));
  if (error || result.errorText) throw new Error(`${method}: ${error?.message ?? result.errorText}`);
  return result;
}

let checksLeft = Number(CHECKS);
async function work() {
  while (checksLeft-- > 0) {
    const context = await call("Target.createBrowserContext");
    const target = await call("Target.createTarget", { url: "about:blank", ...context });
    const { sessionId } = await call("Target.attachToTarget", { flatten: true, ...target });
    await call("Page.enable", {}, sessionId);
    for (const path of ["/login", "/home", "/search", "/product"]) {
      const loaded = once(incoming, `${sessionId} Page.loadEventFired`);
      await Promise.all([call("Page.navigate", { url: SITE + path }, sessionId), loaded]);
    }
    await call("Target.disposeBrowserContext", context);
  }
}

await Promise.all([work(), work()]);
process.kill(-browser.pid, "SIGKILL");
process.exit();
