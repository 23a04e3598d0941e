// Verdaccio is a private registry of npm packages.
import fs from "node:fs/promises";
import path from "node:path";
import { HOST } from "../../site.mjs";
import { AUTHORIZATION, addUser, publish, USER } from "./publish.mjs";

/** @import { Application, Data } from "../../application.mjs" */
/** @import { Site } from "../../site.mjs" */
/** @import { Package } from "./publish.mjs" */

/** @type {Application} */
export default {
  secrets: { REGISTRY_PASSWORD: USER.password },

  command: (site) => ["verdaccio", "--config", "config.yaml", "--listen", `${HOST}:${site.port}`],

  async afterStart(site) {
    if (site.release === "old") {
      await addUser(site);
      for (const onePackage of await readPackages(site)) {
        await publish(site, onePackage);
      }
    }
  },

  async readData(site) {
    /** @type {Data} */
    const data = { users: await fs.readFile(path.join(site.dataFolder, "htpasswd"), "utf8") };
    for (const { name } of await readPackages(site)) {
      const document = await site.requestJson(`/${name}`, { headers: AUTHORIZATION });
      const latest = document.versions[document["dist-tags"].latest];
      data[`package/${name}`] = { latest, readme: document.readme, versions: Object.keys(document.versions) };
    }
    return data;
  },

  jobs: {
    "find-license": {
      inputs: { package: "http-retry" },
      compare: ({ license }, data) => ({ actual: license, expected: data["package/http-retry"].latest.license }),
    },
    "latest-version": {
      inputs: { package: "http-retry" },
      compare: ({ version }, data) => ({ actual: version, expected: data["package/http-retry"].latest.version }),
    },
    "list-dependencies": {
      inputs: { package: "http-retry" },
      compare: ({ dependencies }, data) => ({
        actual: dependencies?.toSorted(),
        expected: Object.keys(data["package/http-retry"].latest.dependencies).sort(),
      }),
    },
    "private-version": {
      inputs: { package: "@internal/stock" },
      compare: ({ version }, data) => ({ actual: version, expected: data["package/@internal/stock"].latest.version }),
    },
    "read-readme": {
      inputs: { package: "log-lines" },
      compare: ({ summary }, data) => ({
        actual: summary,
        expected: data["package/log-lines"].readme.trim().split("\n").at(-1),
      }),
    },
  },
};

/**
 * @param {Site} site
 * @returns {Promise<Package[]>}
 */
async function readPackages(site) {
  return JSON.parse(await fs.readFile(path.join(site.appFolder, "packages.json"), "utf8"));
}
