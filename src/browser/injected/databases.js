// Reads and writes the origin's IndexedDB, in the format of Playwright's storage state.

/** A larger database is a cache, and holds no sign-in worth its weight. */
const MAX_DATABASE_RECORDS = 5000;
const MAX_DATABASE_LENGTH = 5 << 20;

/** Playwright's name for each kind of typed array. */
const TYPED_ARRAYS = {
  i8: Int8Array,
  ui8: Uint8Array,
  ui8c: Uint8ClampedArray,
  i16: Int16Array,
  ui16: Uint16Array,
  i32: Int32Array,
  ui32: Uint32Array,
  f32: Float32Array,
  f64: Float64Array,
  bi64: BigInt64Array,
  bui64: BigUint64Array,
};

/** @type {Record<string, unknown>} */
const SPECIAL_VALUES = { undefined, null: null, NaN: Number.NaN, Infinity, "-Infinity": -Infinity, "-0": -0 };

/**
 * Creates these databases, and returns all that the origin then has. One that cannot be saved whole
 * is left out, since the site might not cope with half of it.
 * @param {SavedDatabase[]} databases
 */
async function syncDatabases(databases) {
  for (const database of databases) await writeDatabase(database);

  const saved = [];
  for (const { name } of await indexedDB.databases()) {
    const database = await readDatabase(name ?? "").catch(() => null);
    if (database && JSON.stringify(database).length <= MAX_DATABASE_LENGTH) saved.push(database);
  }
  return saved;
}

/**
 * @template T
 * @param {IDBRequest<T>} request
 * @returns {Promise<T>}
 */
function resultOf(request) {
  return new Promise((resolve, reject) => {
    request.onsuccess = () => resolve(request.result);
    request.onerror = () => reject(request.error);
  });
}

/** @param {string} name */
async function readDatabase(name) {
  const database = await resultOf(indexedDB.open(name));
  try {
    const stores = [];
    for (const storeName of database.objectStoreNames) {
      stores.push(await readStore(database.transaction(storeName).objectStore(storeName)));
    }
    return { name, version: database.version, stores };
  } finally {
    database.close();
  }
}

/** @param {IDBObjectStore} store */
async function readStore(store) {
  const indexes = [...store.indexNames].map((name) => {
    const { keyPath, multiEntry, unique } = store.index(name);
    return { name, ...keyPathFields(keyPath), multiEntry, unique };
  });

  const limit = MAX_DATABASE_RECORDS + 1;
  const [keys, values] = await Promise.all([
    resultOf(store.getAllKeys(null, limit)),
    resultOf(store.getAll(null, limit)),
  ]);
  if (keys.length === limit) throw new RangeError("too many records");

  const records = values.map((value, index) => ({
    ...(store.keyPath === null ? savedAs("key", keys[index]) : {}),
    ...savedAs("value", value),
  }));
  return { name: store.name, autoIncrement: store.autoIncrement, ...keyPathFields(store.keyPath), indexes, records };
}

/** @param {string | string[] | null} keyPath */
function keyPathFields(keyPath) {
  if (keyPath === null) return {};
  return typeof keyPath === "string" ? { keyPath } : { keyPathArray: keyPath };
}

/**
 * Returns a field with the value itself if that is simple, and otherwise one with its encoding.
 * @param {"key" | "value"} name
 * @param {unknown} value
 */
function savedAs(name, value) {
  const encoded = encodeValue(value, { count: 0 });
  return encoded === value ? { [name]: value } : { [`${name}Encoded`]: encoded };
}

/**
 * @param {any} value
 * @param {{ count: number }} ids Playwright numbers each list and object.
 * @returns {unknown}
 */
function encodeValue(value, ids) {
  const special = Object.keys(SPECIAL_VALUES).find((name) => Object.is(SPECIAL_VALUES[name], value));
  if (special) return { v: special };
  if (typeof value === "bigint") return { bi: String(value) };
  if (typeof value !== "object") return value;

  if (value instanceof Date) return { d: value.toJSON() };
  if (value instanceof ArrayBuffer) return { ab: { b: new Uint8Array(value).toBase64() } };
  for (const [k, type] of Object.entries(TYPED_ARRAYS)) {
    if (!(value instanceof type)) continue;
    return { ta: { b: new Uint8Array(value.buffer, value.byteOffset, value.byteLength).toBase64(), k } };
  }

  const id = ++ids.count;
  if (Array.isArray(value)) return { a: value.map((item) => encodeValue(item, ids)), id };
  if (Object.getPrototypeOf(value) !== Object.prototype) throw new TypeError("a file, a map or a key cannot be saved");
  return { o: Object.entries(value).map(([k, field]) => ({ k, v: encodeValue(field, ids) })), id };
}

/**
 * @param {any} encoded
 * @param {Map<number, unknown>} known The lists and objects so far, which a later `ref` may name.
 * @returns {any}
 */
function decodeValue(encoded, known = new Map()) {
  if (typeof encoded !== "object" || encoded === null) return encoded;
  if ("ref" in encoded) return known.get(encoded.ref);
  if ("v" in encoded) return SPECIAL_VALUES[encoded.v];
  if ("bi" in encoded) return BigInt(encoded.bi);
  if ("d" in encoded) return new Date(encoded.d);
  if ("r" in encoded) return new RegExp(encoded.r.p, encoded.r.f);
  if ("ab" in encoded) return Uint8Array.fromBase64(encoded.ab.b).buffer;
  if ("ta" in encoded) return new (Reflect.get(TYPED_ARRAYS, encoded.ta.k))(Uint8Array.fromBase64(encoded.ta.b).buffer);

  /** @type {any} */
  const decoded = "a" in encoded ? [] : {};
  known.set(encoded.id, decoded);
  for (const item of encoded.a ?? []) decoded.push(decodeValue(item, known));
  for (const { k, v } of encoded.o ?? []) decoded[k] = decodeValue(v, known);
  return decoded;
}

/** @param {SavedDatabase} saved */
async function writeDatabase({ name, version, stores }) {
  const opening = indexedDB.open(name, version);

  // All is written in the transaction that creates the database.
  opening.onupgradeneeded = () => {
    for (const saved of stores) {
      const keyPath = saved.keyPathArray ?? saved.keyPath;
      const store = opening.result.createObjectStore(saved.name, { keyPath, autoIncrement: saved.autoIncrement });

      for (const index of saved.indexes)
        store.createIndex(index.name, index.keyPathArray ?? index.keyPath ?? "", index);
      for (const record of saved.records) {
        store.put(record.value ?? decodeValue(record.valueEncoded), record.key ?? decodeValue(record.keyEncoded));
      }
    }
  };
  (await resultOf(opening)).close();
}
