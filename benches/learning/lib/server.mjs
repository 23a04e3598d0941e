// The web server that both sites share: static files, and calls that answer in JSON.
import { readFile } from "node:fs/promises";
import { createServer } from "node:http";
import path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";

/**
 * @typedef {object} Site
 * @property {string} folder The static files. A path with no extension gives its `index.html`.
 * @property {Record<string, (query: URLSearchParams) => unknown>} calls What each JSON call answers, by its path.
 * @property {number} delay How many milliseconds a call takes.
 */

/** @typedef {{status: number, type: string, body: string}} Answer */

/** @type {Record<string, string>} */
const TYPES = { ".html": "text/html", ".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml" };

/** What a call throws to refuse a query. The page gets the message. */
export class BadQuery extends Error {}

/**
 * Serves a site on loopback, at the port that the command line gives. Port 0 takes any free one.
 * @param {Site} site
 */
export function serve(site) {
  const [port = ""] = process.argv.slice(2);
  if (!/^\d+$/.test(port) || Number(port) > 65535) {
    console.error("Usage: node serve.mjs PORT");
    process.exit(2);
  }
  const server = createServer(async (request, response) => {
    const { status, type, body } = await answer(site, request.url ?? "/").catch(failure);
    response.writeHead(status, { "content-type": `${type}; charset=utf-8`, "cache-control": "no-store" });
    response.end(body);
  });
  server.listen(Number(port), "127.0.0.1", () => {
    const address = /** @type {import("node:net").AddressInfo} */ (server.address());
    console.log(`http://127.0.0.1:${address.port}`);
  });
}

/**
 * @param {Site} site
 * @param {string} target
 * @returns {Promise<Answer>}
 */
async function answer(site, target) {
  const { pathname, searchParams } = new URL(target, "http://127.0.0.1");
  const call = site.calls[pathname];
  if (call) {
    await sleep(site.delay);
    return json(200, call(searchParams));
  }
  const file = path.join(site.folder, pathname, path.extname(pathname) ? "" : "index.html");
  try {
    return { status: 200, type: TYPES[path.extname(file)] ?? "text/plain", body: await readFile(file, "utf8") };
  } catch {
    return { status: 404, type: "text/plain", body: "Not found" };
  }
}

/** @param {Error} error */
function failure(error) {
  return json(error instanceof BadQuery ? 400 : 500, { error: error.message });
}

/**
 * @param {number} status
 * @param {unknown} value
 * @returns {Answer}
 */
function json(status, value) {
  return { status, type: "application/json", body: JSON.stringify(value) };
}
