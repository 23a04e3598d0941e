// Holds each WebSocket message until Rust has decided whether it may be sent.
//
// The protocol cannot pause a message, so this runs in the page's own world, before its scripts.
// `page/sockets.rs` adds the function `skillkeeperHoldMessage`, and answers its calls.

(() => {
  const askForDecision = Reflect.get(globalThis, "skillkeeperHoldMessage");
  if (!askForDecision) return;
  Reflect.deleteProperty(globalThis, "skillkeeperHoldMessage");

  const send = WebSocket.prototype.send;

  /**
   * The messages that await a decision, oldest first. Decisions arrive in the same order.
   * @type {{ socket: WebSocket, data: Parameters<WebSocket["send"]>[0] }[]}
   */
  const held = [];

  WebSocket.prototype.send = function (data) {
    // A socket that is not open sends nothing, and the page may rely on the error.
    if (this.readyState !== WebSocket.OPEN) return send.call(this, data);

    // The page may reuse its buffer as soon as this returns.
    const isBuffer = data instanceof ArrayBuffer || ArrayBuffer.isView(data);
    held.push({ socket: this, data: isBuffer ? structuredClone(data) : data });
    askForDecision(JSON.stringify({ url: this.url, text: typeof data === "string" ? data : null }));
  };

  /** @param {boolean} maySend */
  function decide(maySend) {
    const message = held.shift();
    if (message && maySend) send.call(message.socket, message.data);
  }
  Object.defineProperty(globalThis, "skillkeeperDecideOnMessage", { value: decide });
})();
