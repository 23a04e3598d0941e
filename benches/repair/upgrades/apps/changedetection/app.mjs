// changedetection.io watches web pages for changes.
import fs from "node:fs/promises";
import path from "node:path";
import { HOST } from "../../site.mjs";
import { readDatastore } from "./datastore.mjs";

/** @import { Application } from "../../application.mjs" */
/** @import { Site } from "../../site.mjs" */

/** Every watch is paused, and its URL is on the application itself. */
const WATCHES = [
  { title: "Kettle price", page: "kettle", tag: "prices", filter: "#price", hours: 6 },
  { title: "Teapot price", page: "teapot", tag: "prices", filter: ".offer", hours: 12 },
  { title: "Terms of service", page: "terms", tag: "legal", filter: "main", hours: 20 },
  { title: "Privacy policy", page: "privacy", tag: "legal", filter: "article", hours: 18 },
  { title: "Open positions", page: "jobs", tag: "hiring", filter: "ul.jobs", hours: 4 },
  { title: "Team page", page: "team", tag: "hiring", filter: "#people", hours: 9 },
];

/** @type {Application} */
export default {
  env: (site) => ({
    // Stops both releases from asking their makers for the latest version.
    GITHUB_REF: "benchmark",
    // Lets the new release watch pages on loopback.
    ALLOW_IANA_RESTRICTED_ADDRESSES: "true",
    // Keeps every other request, such as the one that shares a watch, on this machine.
    HTTPS_PROXY: site.url,
  }),

  async beforeStart(site) {
    if (site.release === "old") {
      await writeWatches(site);
    }
  },

  command: (site) => ["changedetection.io", "-d", site.dataFolder, "-h", HOST, "-p", String(site.port)],

  readData: readDatastore,

  jobs: {
    "add-watch": {
      inputs: { page: "cookies", tag: "legal" },
      mayChange: /^(watch|interval)\/(check-\w+|cookies)$/,
      compare: (_outputs, data) => ({ actual: data["watch/cookies"]?.tags, expected: ["legal"] }),
    },
    "list-watches": {
      inputs: { tag: "legal" },
      compare({ titles }, data) {
        const watches = Object.values(data).filter((record) => record.tags?.includes("legal"));
        return { actual: titles?.toSorted(), expected: watches.map((watch) => watch.title).sort() };
      },
    },
    "read-filter": {
      inputs: { watch: "Open positions" },
      compare: ({ filter }, data) => ({ actual: [filter], expected: data["watch/jobs"].filters }),
    },
    "set-default-interval": {
      inputs: { hours: "11" },
      mayChange: /^default-interval$/,
      compare: (_outputs, data) => ({ actual: data["default-interval"], expected: everyHours(11) }),
    },
    "set-watch-interval": {
      inputs: { watch: "Team page", hours: "15" },
      mayChange: /^interval\/(teapot|team)$/,
      compare: (_outputs, data) => ({ actual: data["interval/team"], expected: everyHours(15) }),
    },
  },
};

/** @param {Site} site */
async function writeWatches(site) {
  /** @type {Record<string, object>} */
  const watching = {};
  for (const [index, { title, page, tag, filter, hours }] of WATCHES.entries()) {
    watching[`00000000-0000-4000-8000-00000000000${index}`] = {
      title,
      url: `${site.url}/pages/${page}`,
      tag,
      paused: true,
      fetch_backend: "html_requests",
      include_filters: [filter],
      time_between_check: everyHours(hours),
    };
  }
  await fs.writeFile(path.join(site.dataFolder, "url-watches.json"), JSON.stringify({ watching }));
}

/** @param {number} hours */
function everyHours(hours) {
  return { weeks: null, days: null, hours, minutes: null, seconds: null };
}
