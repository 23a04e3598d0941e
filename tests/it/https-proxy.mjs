// A reverse proxy on loopback that ends TLS, with `site.pem` and `site.key` from the working folder.
//
//   node https-proxy.mjs PORT UPSTREAM_PORT

import { readFileSync } from "node:fs";
import { request } from "node:http";
import { createServer } from "node:https";

const [port, upstreamPort] = process.argv.slice(2).map(Number);
const certificate = { cert: readFileSync("site.pem"), key: readFileSync("site.key") };

createServer(certificate, (incoming, outgoing) => {
  const headers = { ...incoming.headers, "x-forwarded-proto": "https" };
  const options = { host: "127.0.0.1", port: upstreamPort, method: incoming.method, path: incoming.url, headers };
  const upstream = request(options, (response) => {
    outgoing.writeHead(response.statusCode, response.headers);
    response.pipe(outgoing);
  });
  upstream.on("error", () => outgoing.destroy());
  incoming.pipe(upstream);
}).listen(port, "127.0.0.1");
