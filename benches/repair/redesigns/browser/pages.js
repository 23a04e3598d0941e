// Builds the widgets of the page at the current address.
import { applyEdits } from "../ui/edits.mjs";
import { findPage } from "../ui/paths.mjs";
import { heading, paragraph, stack } from "../ui/widgets.mjs";
import { setup } from "./setup.js";
import { callApi } from "./transports.js";

const NOT_FOUND = [heading("Page not found"), paragraph("There is nothing at this address.")];

export async function loadPage(frontend) {
  const path = location.pathname;
  const content = { type: "page", children: await loadContent(frontend) };
  const navigation = { type: "navigation", children: frontend.navigation };
  const [editedNavigation, editedContent] = applyEdits(stack([navigation, content]), setup.edits).children;
  return { path, links: editedNavigation.children, widgets: editedContent.children };
}

async function loadContent(frontend) {
  const found = findPage(frontend.pages, new URL(location.href), setup.movedPages);
  if (!found) {
    return NOT_FOUND;
  }
  const { page, params } = found;
  let data = setup.data;
  if (page.query && frontend.transport !== "forms") {
    data = await callApi(frontend, page.query, params);
  }
  return data === null ? NOT_FOUND : page.view(data, params);
}
