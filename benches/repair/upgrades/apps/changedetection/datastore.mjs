// Reads the files of changedetection.io. It keeps only what a person sets, because the application rewrites other fields.
import { existsSync } from "node:fs";
import fs from "node:fs/promises";
import path from "node:path";

/** @import { Data } from "../../application.mjs" */
/** @import { Site } from "../../site.mjs" */

/**
 * @param {Site} site
 * @returns {Promise<Data>} A watch's keys end with the last part of its URL.
 */
export async function readDatastore({ dataFolder }) {
  const { requests, application } = (await readJson(path.join(dataFolder, "changedetection.json"))).settings;
  /** @type {Data} */
  const data = {
    "default-interval": requests.time_between_check,
    settings: {
      jitter: requests.jitter_seconds,
      timeout: requests.timeout,
      password: application.password,
      fetcher: application.fetch_backend,
      filterFailures: application.filter_failure_notification_threshold_attempts,
      isPaused: application.all_paused,
      isMuted: application.all_muted,
    },
  };

  const tags = await readRecords(dataFolder, "tag.json");
  for (const tag of tags.values()) {
    data[`tag/${tag.title}`] = true;
  }

  const watches = await readRecords(dataFolder, "watch.json");
  for (const watch of watches.values()) {
    const page = path.basename(watch.url);
    data[`interval/${page}`] = watch.time_between_check;
    data[`watch/${page}`] = {
      url: watch.url,
      title: watch.title,
      tags: watch.tags.map((/** @type {string} */ id) => tags.get(id)?.title),
      filters: watch.include_filters,
      isPaused: watch.paused,
      isMuted: watch.notification_muted,
    };
  }
  return data;
}

/**
 * Each watch and each tag has a folder, whose name is its id.
 * @param {string} dataFolder
 * @param {string} fileName
 * @returns {Promise<Map<string, any>>} The records, by id.
 */
async function readRecords(dataFolder, fileName) {
  const records = new Map();
  for (const id of await fs.readdir(dataFolder)) {
    const file = path.join(dataFolder, id, fileName);
    if (existsSync(file)) {
      records.set(id, await readJson(file));
    }
  }
  return records;
}

/** @param {string} file */
async function readJson(file) {
  return JSON.parse(await fs.readFile(file, "utf8"));
}
