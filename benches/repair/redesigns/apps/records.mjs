// What the applications' backends and oracles share.

/**
 * The first record that has all of these properties, or null.
 * @param {any[]} records
 * @param {Record<string, unknown>} wanted
 */
export function findRecord(records, wanted) {
  return records.find((record) => Object.entries(wanted).every(([key, value]) => record[key] === value)) ?? null;
}

/**
 * Adds a record with the next id, and returns it.
 * @param {{nextId: number}} state
 * @param {any[]} records
 * @param {object} fields
 */
export function addRecord(state, records, fields) {
  const record = { id: String(state.nextId), ...fields };
  state.nextId += 1;
  records.push(record);
  return record;
}

/**
 * Removes a record, and returns it.
 * @param {any[]} records
 * @param {string} id
 */
export function removeRecord(records, id) {
  const record = findRecord(records, { id });
  if (record) {
    records.splice(records.indexOf(record), 1);
  }
  return record;
}

/**
 * The records whose field contains the words, in any letter case.
 * @param {any[]} records
 * @param {string} key
 * @param {string} [words]
 */
export function searchRecords(records, key, words = "") {
  return records.filter((record) => record[key].toLowerCase().includes(words.toLowerCase()));
}

/**
 * Whether a check made this name. The contracts begin every name that they create with "Check".
 * @param {string | undefined} name
 */
export function isFromCheck(name) {
  return name?.startsWith("Check ") ?? false;
}
