// Reads and writes the page's web storage.

/** Returns the name and value of each item in local storage and in session storage. */
function storedItems() {
  try {
    return [...Object.entries(localStorage), ...Object.entries(sessionStorage)];
  } catch {
    // A sandboxed frame or an error page has neither.
    return [];
  }
}

/**
 * Writes what is given to the origin's storage, and returns all that it then holds.
 * @param {{ origin: string, localStorage: StorageItem[], sessionStorage?: StorageItem[], indexedDB?: SavedDatabase[] }} given
 */
async function syncStorage(given) {
  return {
    origin: given.origin,
    localStorage: syncItems(localStorage, given.localStorage),
    sessionStorage: syncItems(sessionStorage, given.sessionStorage ?? []),
    indexedDB: await syncDatabases(given.indexedDB ?? []),
  };
}

/**
 * @param {Storage} storage
 * @param {StorageItem[]} items
 */
function syncItems(storage, items) {
  for (const { name, value } of items) storage.setItem(name, value);

  const stored = [];
  for (let index = 0; index < storage.length; index++) {
    const name = storage.key(index) ?? "";
    stored.push({ name, value: storage.getItem(name) });
  }
  return stored;
}
