// A connection to skillkeeper. Each message is one line of JSON.

const net = require("node:net");
const path = require("node:path");
const readline = require("node:readline");

/** The private folder of this run, which holds its sockets. */
const RUN_FOLDER = process.env.SKILLKEEPER_RUN_FOLDER ?? "";

class Channel {
  constructor() {
    this.socket = net.connect(path.join(RUN_FOLDER, "run.sock"));
    const input = readline.createInterface({ input: this.socket });
    this.lines = input[Symbol.asyncIterator]();

    // A broken connection shows as the end of the messages.
    input.on("error", () => input.close());
    this.socket.on("error", () => input.close());
  }

  /** @param {object} message */
  send(message) {
    this.socket.write(`${JSON.stringify(message)}\n`);
  }

  /** Returns the next message, or nothing if skillkeeper has closed the connection. */
  async receive() {
    // The connection keeps the process alive only while a message is awaited.
    this.socket.ref();
    const line = await this.lines.next().catch(() => ({ done: true, value: "" }));
    this.socket.unref();
    return line.done ? undefined : JSON.parse(line.value);
  }

  /** @returns {Promise<void>} */
  close() {
    return new Promise((resolve) => this.socket.end(resolve));
  }
}

module.exports = { Channel, RUN_FOLDER };
