// Paths with parameters, such as /invoices/:number, and pages that have moved.

/**
 * @param {string} pattern
 * @param {string} path
 * @returns {Record<string, string> | null} The parameters, or null if the path does not match.
 */
export function matchPath(pattern, path) {
  const wanted = pattern.split("/");
  const given = path.split("/");
  if (wanted.length !== given.length) {
    return null;
  }
  /** @type {Record<string, string>} */
  const params = {};
  for (const [index, part] of wanted.entries()) {
    if (part.startsWith(":")) {
      params[part.slice(1)] = decodeURIComponent(given[index]);
    } else if (part !== given[index]) {
      return null;
    }
  }
  return params;
}

/**
 * @param {string} pattern
 * @param {Record<string, unknown>} values
 */
export function fillPath(pattern, values) {
  return pattern.replace(/:(\w+)/g, (_, name) => encodeURIComponent(String(values[name])));
}

/**
 * The address at which a page is now.
 * @param {string} address A path, with or without a query.
 * @param {Record<string, string>} movedPages New paths by old path.
 */
export function currentAddress(address, movedPages) {
  const [path] = address.split("?");
  return address.replace(path, movedPages[path] ?? path);
}

/**
 * Finds the page at a URL. Its parameters come from the path and from the query.
 * @template {{path: string}} Page
 * @param {Page[]} pages
 * @param {URL} url
 * @param {Record<string, string>} movedPages
 */
export function findPage(pages, url, movedPages) {
  for (const page of pages) {
    const params = matchPath(currentAddress(page.path, movedPages), url.pathname);
    if (params) {
      return { page, params: { ...Object.fromEntries(url.searchParams), ...params } };
    }
  }
  return null;
}
