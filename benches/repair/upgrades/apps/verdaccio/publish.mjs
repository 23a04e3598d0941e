// Fills Verdaccio through the requests that `npm adduser` and `npm publish` send.
import { createHash } from "node:crypto";
import { gzipSync } from "node:zlib";

/** @import { Site } from "../../site.mjs" */

/**
 * @typedef {object} Package
 * @property {string} name
 * @property {string[]} versions Oldest first.
 * @property {string} description
 * @property {string} license
 * @property {Record<string, string>} dependencies
 */

export const USER = { name: "ada", password: "analytical-engine" };
export const AUTHORIZATION = { authorization: `Basic ${btoa(`${USER.name}:${USER.password}`)}` };

const JSON_TYPE = { "content-type": "application/json" };
const EMPTY_TARBALL = gzipSync(Buffer.alloc(1024));

/** @param {Site} site */
export async function addUser(site) {
  const options = { method: "PUT", headers: JSON_TYPE, body: JSON.stringify(USER) };
  await site.requestJson(`/-/user/org.couchdb.user:${USER.name}`, options);
}

/**
 * @param {Site} site
 * @param {Package} onePackage
 */
export async function publish(site, { name, versions, description, license, dependencies }) {
  for (const version of versions) {
    const file = `${name}-${version}.tgz`;
    const readme = `# ${name}\n\n${description}.\n`;
    const dist = {
      shasum: createHash("sha1").update(EMPTY_TARBALL).digest("hex"),
      tarball: `${site.url}/${name}/-/${file}`,
    };
    const manifest = { name, version, description, license, dependencies, readme, dist };
    const body = JSON.stringify({
      name,
      readme,
      "dist-tags": { latest: version },
      versions: { [version]: manifest },
      _attachments: { [file]: { data: EMPTY_TARBALL.toString("base64"), length: EMPTY_TARBALL.length } },
    });
    const headers = { ...JSON_TYPE, ...AUTHORIZATION };
    await site.requestJson(`/${name.replace("/", "%2f")}`, { method: "PUT", headers, body });
  }
}
