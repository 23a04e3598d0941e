// Answers an application's own requests, in its transport.
import { graphql } from "graphql";
import { currentAddress, fillPath, matchPath } from "../ui/paths.mjs";
import { readBody, sendJson } from "./http.mjs";

/** @import { IncomingMessage, ServerResponse } from "node:http" */
/** @import { GraphQLSchema } from "graphql" */
/** @import { Site } from "./site.mjs" */

/**
 * @param {Site} site
 * @param {URL} url
 * @param {IncomingMessage} request
 * @param {ServerResponse} response
 * @returns {Promise<boolean>} Whether the request was for an operation.
 */
export async function answerOperation(site, url, request, response) {
  const found = findOperation(site, request.method, url.pathname);
  if (!found) {
    return false;
  }

  const body = await readBody(request);
  if (site.app.schema) {
    sendJson(response, 200, await executeGraphql(site, site.app.schema, body));
    return true;
  }

  const args = { ...Object.fromEntries(url.searchParams), ...body, ...found.params };
  const result = site.store.execute(found.name, args);
  if (site.app.frontend.transport === "json") {
    sendJson(response, result === null ? 404 : 200, result);
    return true;
  }

  const { next } = found.operation;
  const location = next
    ? currentAddress(fillPath(next, result), site.variation.movedPages ?? {})
    : request.headers.referer;
  response.writeHead(303, { location: location ?? "/" }).end();
  return true;
}

/**
 * @param {Site} site
 * @param {string | undefined} method
 * @param {string} path
 */
function findOperation(site, method, path) {
  for (const [name, operation] of Object.entries(site.app.frontend.operations)) {
    const params = matchPath(site.variation.requestPaths?.[name] ?? operation.path, path);
    if (params && operation.method === method) {
      return { name, operation, params };
    }
  }
  return null;
}

/**
 * @param {Site} site
 * @param {GraphQLSchema} schema
 * @param {{query: string, variables?: Record<string, unknown>, operationName?: string}} body
 */
function executeGraphql(site, schema, { query, variables, operationName }) {
  /** @type {Record<string, (args: object) => unknown>} */
  const rootValue = {};
  for (const name of Object.keys(site.app.frontend.operations)) {
    rootValue[name] = (args) => site.store.execute(name, { ...args });
  }
  return graphql({ schema, source: query, variableValues: variables, operationName, rootValue });
}
