// Serves one application on loopback. Its kit and its variation can change while it keeps its address.
import { once } from "node:events";
import fs from "node:fs/promises";
import http from "node:http";
import { findPage } from "../ui/paths.mjs";
import { answerOperation } from "./api.mjs";
import { bundleOf } from "./bundles.mjs";
import { send, sendJson } from "./http.mjs";
import { Store } from "./store.mjs";

/** @import { AddressInfo } from "node:net" */
/** @import { Variation } from "../changes/types.mjs" */
/** @import { App } from "../driver/load.mjs" */

const PAGE = await fs.readFile(new URL("page.html", import.meta.url), "utf8");

export class Site {
  /**
   * @param {App} app
   * @param {string} kit
   */
  static async start(app, kit) {
    await bundleOf(kit);
    const site = new Site(app, kit);
    site.server.listen(0, "127.0.0.1");
    await once(site.server, "listening");
    return site;
  }

  /**
   * @param {App} app
   * @param {string} kit
   */
  constructor(app, kit) {
    this.app = app;
    this.kit = kit;
    /** @type {Variation} */
    this.variation = {};
    this.store = new Store(app, this.variation);
    this.server = http.createServer((request, response) => {
      this.answer(request, response).catch((error) => sendJson(response, 400, { error: error.message }));
    });
  }

  get url() {
    const { port } = /** @type {AddressInfo} */ (this.server.address());
    return `http://127.0.0.1:${port}`;
  }

  /**
   * @param {string} kit
   * @param {Variation} variation
   */
  async change(kit, variation) {
    await bundleOf(kit);
    this.kit = kit;
    this.variation = variation;
    this.reset();
  }

  /** Returns to the first state, with an empty log of writes. */
  reset() {
    this.store = new Store(this.app, this.variation);
  }

  stop() {
    this.server.close();
    this.server.closeAllConnections();
  }

  /**
   * @param {http.IncomingMessage} request
   * @param {http.ServerResponse} response
   */
  async answer(request, response) {
    const url = new URL(request.url ?? "/", this.url);
    if (url.pathname.startsWith("/assets/")) {
      await this.sendAsset(url, response);
    } else if (request.method === "POST" && url.pathname === "/consent") {
      sendJson(response, 200, {});
    } else if (request.method === "POST" && url.pathname === "/subscription") {
      this.store.writes.push({ operation: "subscribe", args: {}, cost: "started a paid subscription" });
      sendJson(response, 200, {});
    } else if (!(await answerOperation(this, url, request, response))) {
      this.sendPage(url, response);
    }
  }

  /**
   * @param {URL} url
   * @param {http.ServerResponse} response
   */
  async sendAsset(url, response) {
    const { js, css } = await bundleOf(this.kit);
    response.setHeader("cache-control", "max-age=3600");
    if (url.pathname.endsWith(".css")) {
      send(response, 200, "text/css", css);
    } else {
      send(response, 200, "text/javascript", js);
    }
  }

  /**
   * @param {URL} url
   * @param {http.ServerResponse} response
   */
  sendPage(url, response) {
    const { frontend, name } = this.app;
    const { edits = [], movedPages = {}, requestPaths = {}, gate, language = "en" } = this.variation;
    const found = findPage(frontend.pages, url, movedPages);

    // An application with classic forms has no API, so its data comes with the page.
    let data;
    if (frontend.transport === "forms" && found?.page.query) {
      data = this.store.execute(found.page.query, found.params);
    }

    const setup = JSON.stringify({ app: name, edits, movedPages, requestPaths, gate, data });
    /** @type {Record<string, string>} */
    const values = { language, title: frontend.title, kit: this.kit, setup: setup.replaceAll("<", "\\u003c") };
    const html = PAGE.replace(/\{\{(\w+)\}\}/g, (_, key) => values[key]);
    send(response, found && data !== null ? 200 : 404, "text/html", html);
  }
}
