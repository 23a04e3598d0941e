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
 * Writes `items` to local storage, and returns all that it then holds.
 * @param {{ name: string, value: string }[]} items
 */
function syncLocalStorage(items) {
  for (const { name, value } of items) localStorage.setItem(name, value);

  const stored = [];
  for (let index = 0; index < localStorage.length; index++) {
    const name = localStorage.key(index) ?? "";
    stored.push({ name, value: localStorage.getItem(name) });
  }
  return stored;
}
