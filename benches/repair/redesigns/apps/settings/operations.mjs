/** @type {(document: string) => import("../types.mjs").Operation} */
const operation = (document) => ({ method: "POST", path: "/graphql", document });

export default {
  projects: operation("query Projects { projects { name seats } }"),
  project: operation(`query Project($name: String!) {
    project(name: $name) { name storage backups seats invited digest mentions }
  }`),
  webhooks: operation("query Webhooks { webhooks { id title url event } }"),
  saveNotifications: operation(`mutation SaveNotifications($name: String!, $digest: String, $mentions: Boolean) {
    saveNotifications(name: $name, digest: $digest, mentions: $mentions) { name }
  }`),
  saveNotificationsEverywhere: operation(`mutation SaveEverywhere($name: String!, $digest: String, $mentions: Boolean) {
    saveNotificationsEverywhere(name: $name, digest: $digest, mentions: $mentions) { name }
  }`),
  resetNotifications: operation(`mutation ResetNotifications($name: String!) {
    resetNotifications(name: $name) { name }
  }`),
  addWebhook: operation(`mutation AddWebhook($title: String, $url: String, $event: String) {
    addWebhook(title: $title, url: $url, event: $event) { id }
  }`),
  replaceWebhooks: operation(`mutation ReplaceWebhooks($title: String, $url: String, $event: String) {
    replaceWebhooks(title: $title, url: $url, event: $event) { id }
  }`),
  deleteWebhook: operation("mutation DeleteWebhook($id: ID!) { deleteWebhook(id: $id) { id } }"),
};
