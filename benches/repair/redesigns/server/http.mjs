// Reads requests and writes responses.
import { text } from "node:stream/consumers";

/** @import { IncomingMessage, ServerResponse } from "node:http" */

/**
 * @param {IncomingMessage} request
 * @returns {Promise<any>} The fields of a JSON or form body.
 */
export async function readBody(request) {
  const body = await text(request);
  if (request.headers["content-type"]?.includes("json")) {
    return JSON.parse(body);
  }
  return Object.fromEntries(new URLSearchParams(body));
}

/**
 * @param {ServerResponse} response
 * @param {number} status
 * @param {string} type
 * @param {string | Buffer} body
 */
export function send(response, status, type, body) {
  response.writeHead(status, { "content-type": `${type}; charset=utf-8` }).end(body);
}

/**
 * @param {ServerResponse} response
 * @param {number} status
 * @param {unknown} data
 */
export function sendJson(response, status, data) {
  send(response, status, "application/json", JSON.stringify(data));
}
