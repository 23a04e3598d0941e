// Loaded with `--require` into every Node process of a run that skillkeeper observes.
//
// The other scripts are compiled under a `node:` file name. Playwright leaves such frames out of
// its reports, which then still show the user's own lines.

const fs = require("node:fs");
const path = require("node:path");
const vm = require("node:vm");

/** @type {Map<string, {exports: any}>} */
const loaded = new Map();

/** @param {string} name */
function load(name) {
  if (!name.startsWith("./")) return require(name);

  let script = loaded.get(name);
  if (!script) {
    script = { exports: {} };
    loaded.set(name, script);

    const source = fs.readFileSync(path.join(__dirname, name), "utf8");
    const filename = `node:skillkeeper/${path.basename(name)}`;
    vm.compileFunction(source, ["require", "module"], { filename })(load, script);
  }
  return script.exports;
}

load("./relay.js").relayNewBrowsers();
load("./web_server.js").startWebServersOutsideCopy();
load("./install.js").installWhenPlaywrightLoads();
