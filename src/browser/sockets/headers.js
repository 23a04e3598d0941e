// Pauses the page around the opening of each WebSocket, so that Rust can choose its headers.
//
// The protocol cannot intercept a handshake. Its extra headers do reach one, but they reach every host.
// So `page/socket_headers.rs` turns them on during the first pause, and off during the second.
(() => {
  const announce = Reflect.get(globalThis, "skillkeeperOpensSocket");
  if (!announce) return;
  Reflect.deleteProperty(globalThis, "skillkeeperOpensSocket");

  /** @param {string} url */
  function pauseFor(url) {
    announce(url);
    // biome-ignore lint/suspicious/noDebugger: this is the only way for a page to wait for the protocol.
    debugger;
  }

  globalThis.WebSocket = new Proxy(WebSocket, {
    construct(target, [url, protocols], newTarget) {
      // The page's own code could run while an argument becomes text, so that happens first.
      const address = new URL(url, document.baseURI).href;
      const names = protocols === undefined ? [] : [protocols].flat().map(String);

      pauseFor(address);
      try {
        return Reflect.construct(target, [address, names], newTarget);
      } finally {
        pauseFor("");
      }
    },
  });
})();
