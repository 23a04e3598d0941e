// Bundles the browser's code once for each kit, and keeps the bundles until a source file changes.
import { createHash } from "node:crypto";
import fs from "node:fs/promises";
import path from "node:path";
import { build } from "esbuild";

const ROOT = path.dirname(import.meta.dirname);
const CACHE = path.join(ROOT, ".cache");

/** @type {Map<string, Promise<{js: Buffer, css: Buffer}>>} */
const bundles = new Map();

/** @param {string} kit */
export function bundleOf(kit) {
  const bundle = bundles.get(kit) ?? loadOrBuild(kit);
  bundles.set(kit, bundle);
  return bundle;
}

/** @param {string} kit */
async function loadOrBuild(kit) {
  const base = path.join(CACHE, kit);
  const digest = await digestOfSources(kit);
  const cachedDigest = await fs.readFile(`${base}.digest`, "utf8").catch(() => null);
  if (digest !== cachedDigest) {
    await build({
      entryPoints: [path.join(ROOT, "browser/main.jsx")],
      alias: { kit: path.join(ROOT, "kits", kit, "index.jsx") },
      outfile: `${base}.js`,
      bundle: true,
      minify: true,
      jsx: "automatic",
      logLevel: "error",
    });
    await fs.writeFile(`${base}.digest`, digest);
  }
  return { js: await fs.readFile(`${base}.js`), css: await fs.readFile(`${base}.css`) };
}

/** @param {string} kit */
async function digestOfSources(kit) {
  const hash = createHash("sha256");
  hash.update(await fs.readFile(path.join(ROOT, "package-lock.json")));
  for (const folder of ["apps", "browser", "ui", `kits/${kit}`]) {
    const files = await fs.readdir(path.join(ROOT, folder), { recursive: true });
    const sources = files.filter((file) => /\.(mjs|jsx|css)$/.test(file) && !file.includes("skills"));
    for (const file of sources.sort()) {
      hash.update(await fs.readFile(path.join(ROOT, folder, file)));
    }
  }
  return hash.digest("hex");
}
