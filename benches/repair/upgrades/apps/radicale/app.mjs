// Radicale serves calendars and address books, which it calls collections.
import fs from "node:fs/promises";
import path from "node:path";
import { HOST } from "../../site.mjs";

/** @import { Application, Data } from "../../application.mjs" */
/** @import { Site } from "../../site.mjs" */

/** Radicale keeps each collection in a folder, with its properties as JSON in this file. */
const PROPERTIES_FILE = ".Radicale.props";

/** @type {Record<string, Record<string, string>>} */
const COLLECTIONS = {
  "ada/c-101": calendar("Work", "Meetings and deadlines"),
  "ada/c-102": calendar("Family", "Birthdays and school holidays"),
  "ada/c-103": calendar("Running club", "Training and races"),
  "ada/c-104": calendar("On call", "Who answers the pager"),
  "ada/c-105": { tag: "VADDRESSBOOK", "D:displayname": "Suppliers", "CR:addressbook-description": "Who we buy from" },
  "grace/c-201": calendar("Lectures", "Autumn term"),
  "grace/c-202": calendar("Travel", "Flights and hotels"),
};

/** @type {Application} */
export default {
  secrets: { RADICALE_PASSWORD: "analytical-engine" },

  async beforeStart(site) {
    if (site.release === "old") {
      await writeCollections(site);
    }
  },

  command: (site) => ["radicale", "--config=radicale.conf", `--hosts=${HOST}:${site.port}`],

  async readData(site) {
    /** @type {Data} */
    const data = {};
    const root = rootFolder(site);
    for (const file of await fs.readdir(root, { recursive: true })) {
      if (path.basename(file) === PROPERTIES_FILE) {
        const collection = path.dirname(file);
        const properties = JSON.parse(await fs.readFile(path.join(root, file), "utf8"));
        data[`${collection}/${properties["D:displayname"]}`] = { collection, ...properties };
      }
    }
    return data;
  },

  jobs: {
    "calendar-url": {
      inputs: { calendar: "Running club" },
      compare: ({ url }, data) => ({
        actual: url?.replace(/^http:\/\/[^/]+/, ""),
        expected: `/${findCollection(data, "Running club").collection}/`,
      }),
    },
    "change-description": {
      inputs: { calendar: "Work", description: "Planning and reviews" },
      mayChange: /\/(On call|Work)$/,
      compare: (_outputs, data) => ({
        actual: findCollection(data, "Work"),
        expected: { collection: "ada/c-101", ...calendar("Work", "Planning and reviews") },
      }),
    },
    "create-calendar": {
      inputs: { title: "Holidays", description: "Days off" },
      mayChange: /\/(Check \w+|Holidays)$/,
      compare(_outputs, data) {
        const created = Object.values(data).filter((properties) => properties["D:displayname"] === "Holidays");
        const actual = created.map((properties) => ({
          description: properties["C:calendar-description"],
          components: properties["C:supported-calendar-component-set"],
        }));
        return { actual, expected: [{ description: "Days off", components: "VEVENT" }] };
      },
    },
    "delete-calendar": {
      inputs: { calendar: "Running club" },
      commit: true,
      mayChange: /\/Running club$/,
      compare: (_outputs, data) => ({ actual: findCollection(data, "Running club"), expected: undefined }),
    },
    "list-collections": {
      inputs: {},
      compare({ titles }, data) {
        const own = Object.values(data).filter(({ collection }) => collection.startsWith("ada/"));
        return { actual: titles?.toSorted(), expected: own.map((properties) => properties["D:displayname"]).sort() };
      },
    },
  },
};

/**
 * @param {string} title
 * @param {string} description
 */
function calendar(title, description) {
  return {
    tag: "VCALENDAR",
    "C:supported-calendar-component-set": "VEVENT",
    "D:displayname": title,
    "C:calendar-description": description,
    "ICAL:calendar-color": "#3366ccff",
  };
}

/** @param {Site} site */
function rootFolder(site) {
  return path.join(site.dataFolder, "collections", "collection-root");
}

/** @param {Site} site */
async function writeCollections(site) {
  for (const [collection, properties] of Object.entries(COLLECTIONS)) {
    const folder = path.join(rootFolder(site), collection);
    await fs.mkdir(folder, { recursive: true });
    await fs.writeFile(path.join(folder, PROPERTIES_FILE), JSON.stringify(properties));
  }
}

/**
 * @param {Data} data
 * @param {string} title
 */
function findCollection(data, title) {
  return Object.values(data).find((properties) => properties["D:displayname"] === title);
}
