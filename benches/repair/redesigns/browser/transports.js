// Sends an application's operations to its server.
import { fillPath } from "../ui/paths.mjs";
import { setup } from "./setup.js";

/** The operation with this name, at the path that it has now. */
export function operationOf(frontend, name) {
  const operation = frontend.operations[name];
  return { ...operation, path: setup.requestPaths[name] ?? operation.path };
}

/** The fields as a classic form sends them: a checkbox is either "on" or absent. */
export function asFormFields(values) {
  const fields = new URLSearchParams();
  for (const [name, value] of Object.entries(values)) {
    if (value !== false) {
      fields.set(name, value === true ? "on" : value);
    }
  }
  return fields;
}

/** Resolves to the operation's result, or to null if its record does not exist. */
export async function callApi(frontend, name, args) {
  const { method, path, document } = operationOf(frontend, name);
  if (frontend.transport === "graphql") {
    const operationName = document.match(/^\w+ (\w+)/)[1];
    const reply = await fetchJson(method, path, { operationName, query: document, variables: args });
    return reply.data?.[name] ?? null;
  }

  const address = fillPath(path, args);
  const rest = withoutPathParams(path, args);
  if (method === "GET") {
    const query = asFormFields(rest).toString();
    return fetchJson(method, query ? `${address}?${query}` : address);
  }
  return fetchJson(method, address, rest);
}

/** Posts a classic form, which loads another page. */
export function postForm(frontend, name, args) {
  const { path } = operationOf(frontend, name);
  const form = document.createElement("form");
  form.method = "post";
  form.action = fillPath(path, args);
  for (const [name, value] of asFormFields(withoutPathParams(path, args))) {
    form.append(Object.assign(document.createElement("input"), { type: "hidden", name, value }));
  }
  document.body.append(form);
  form.submit();
}

export async function fetchJson(method, address, body) {
  const headers = body ? { "content-type": "application/json" } : {};
  const response = await fetch(address, { method, headers, body: body && JSON.stringify(body) });
  return response.ok ? response.json() : null;
}

function withoutPathParams(path, args) {
  const parts = path.split("/");
  return Object.fromEntries(Object.entries(args).filter(([name]) => !parts.includes(`:${name}`)));
}
