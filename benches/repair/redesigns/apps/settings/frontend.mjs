// The settings of a team's projects, over GraphQL.
import * as ui from "../../ui/widgets.mjs";
import operations from "./operations.mjs";

/** @type {Record<string, string>} */
const DIGESTS = { never: "Never", daily: "Daily", weekly: "Weekly", monthly: "Monthly" };

/** @type {Record<string, string>} */
const EVENTS = { push: "Pushes", issue: "Issues", release: "Releases", comment: "Comments" };

function home() {
  return [ui.heading("Team settings"), ui.paragraph("Only owners can change these settings.")];
}

/** @param {any[]} projects */
function projectList(projects) {
  const records = projects.map(({ name, seats }) => ({
    Project: name,
    Members: String(seats),
    Open: ui.row([ui.link("Usage", `/projects/${name}/usage`), ui.link("Configure", `/projects/${name}/settings`)]),
  }));
  return [ui.heading("All projects"), ui.table(records)];
}

/** @param {any} project */
function usage({ name, storage, backups, seats, invited }) {
  return [
    ui.heading(`Usage of ${name}`),
    ui.section("Disk", [ui.facts({ "Files (GB)": String(storage), "Backups (GB)": String(backups) })]),
    ui.section("People", [
      ui.facts({
        "Seats invited": ui.text(String(invited), { domId: "seats-invited" }),
        "Seats in use": ui.text(String(seats), { domId: "seats-used" }),
      }),
    ]),
  ];
}

/** @param {any} project */
function projectSettings({ name, digest, mentions }) {
  const args = { name };
  const notifications = [
    ui.facts({ "Saved schedule": ui.text(DIGESTS[digest], { testId: "saved-digest" }) }),
    ui.form({ send: "saveNotifications", args }, [
      ui.select("Email digest", "digest", DIGESTS, digest),
      ui.checkbox("Notify me of mentions", "mentions", mentions),
      ui.submit("Save changes"),
    ]),
    ui.button("Restore defaults", { send: "resetNotifications", args }),
  ];
  const general = [ui.facts({ Name: name, Visibility: "Team only" })];
  return [ui.heading(name), ui.tabs([ui.panel("General", general), ui.panel("Notifications", notifications)])];
}

/** @param {any[]} webhooks */
function webhookList(webhooks) {
  const records = webhooks.map(({ id, title, url, event }) => ({
    Webhook: title,
    Trigger: EVENTS[event],
    Endpoint: url,
    Manage: ui.row([ui.button("Delete", { send: "deleteWebhook", args: { id } })]),
  }));
  const confirm = { title: "Add this webhook?", text: "It starts with the next event.", yes: "Confirm", no: "Cancel" };
  const form = ui.form({ send: "addWebhook" }, [
    ui.field("Description", "title"),
    ui.field("Payload URL", "url"),
    ui.select("Event", "event", EVENTS),
    ui.submit("Add webhook", { confirm }),
  ]);
  return [
    ui.heading("Outgoing webhooks"),
    ui.section("Active", [ui.table(records)]),
    ui.section("New webhook", [form]),
  ];
}

/** @type {import("../types.mjs").Frontend} */
export default {
  title: "Tandem",
  transport: "graphql",
  navigation: [ui.link("Team", "/"), ui.link("Projects", "/projects"), ui.link("Webhooks", "/webhooks")],
  operations,
  pages: [
    { path: "/", view: home },
    { path: "/projects", query: "projects", view: projectList },
    { path: "/projects/:name/usage", query: "project", view: usage },
    { path: "/projects/:name/settings", query: "project", view: projectSettings },
    { path: "/webhooks", query: "webhooks", view: webhookList },
  ],
};
