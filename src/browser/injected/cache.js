// Caches that last for one call from Rust. The page cannot change while a script is running.

/** @type {Map<unknown, unknown>[]} */
const allCaches = [];

/**
 * Returns a version of `compute` that runs only once for each key, until the caches are cleared.
 * @template K, V
 * @param {(key: K) => V} compute
 * @returns {(key: K) => V}
 */
function memoize(compute) {
  const cache = new Map();
  allCaches.push(cache);

  return (key) => {
    if (!cache.has(key)) cache.set(key, compute(key));
    return cache.get(key);
  };
}

/**
 * Runs `work` and then clears the caches, because the page may change before we run again.
 * @template T
 * @param {() => T} work
 */
function withCaches(work) {
  try {
    return work();
  } finally {
    for (const cache of allCaches) cache.clear();
  }
}
