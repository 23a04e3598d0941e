// Starts a project's `webServer` in the user's own folder, when its tests run in a copy.
//
// A repair changes only the tests. The copy is mostly links, which some bundlers refuse to follow.

const childProcess = require("node:child_process");

/** The folder that stands for `/` in the copy. */
const COPY_ROOT = process.env.SKILLKEEPER_COPY_ROOT;

function startWebServersOutsideCopy() {
  if (!COPY_ROOT) return;
  const spawn = childProcess.spawn;

  /**
   * @param {string} command
   * @param {any[]} rest
   */
  const spawnInOriginal = (command, ...rest) => {
    const [flags, options] = rest;

    // Playwright starts a web server through a shell, and tells it to open no browser.
    const isWebServer = options?.shell && options.env?.BROWSER === "none";
    if (!isWebServer) return spawn(command, ...rest);

    const cwd = (options.cwd ?? process.cwd()).replace(COPY_ROOT, "");
    return spawn(command.replaceAll(COPY_ROOT, ""), flags, { ...options, cwd });
  };
  Reflect.set(childProcess, "spawn", spawnInOriginal);
}

module.exports = { startWebServersOutsideCopy };
