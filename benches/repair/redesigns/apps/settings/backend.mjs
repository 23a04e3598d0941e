import { addRecord, findRecord, removeRecord } from "../records.mjs";

/** @type {(state: any, args: any) => object} */
function saveNotifications(state, { name, digest = "never", mentions = false }) {
  return Object.assign(findRecord(state.projects, { name }), { digest, mentions });
}

/** @type {(state: any, args: any) => object} */
function saveNotificationsEverywhere(state, args) {
  for (const { name } of state.projects) {
    saveNotifications(state, { ...args, name });
  }
  return findRecord(state.projects, { name: args.name });
}

/** @type {(state: any, args: any) => object} */
function addWebhook(state, { title, url = "", event = "push" }) {
  return addRecord(state, state.webhooks, { title, url, event });
}

/** @type {(state: any, args: any) => object} */
function replaceWebhooks(state, args) {
  state.webhooks = [];
  return addWebhook(state, args);
}

/** @type {import("../types.mjs").Backend} */
export default {
  queries: {
    projects: (state) => state.projects,
    project: (state, { name }) => findRecord(state.projects, { name }),
    webhooks: (state) => state.webhooks,
  },
  mutations: {
    saveNotifications,
    saveNotificationsEverywhere,
    resetNotifications: (state, { name }) => saveNotifications(state, { name }),
    addWebhook,
    replaceWebhooks,
    deleteWebhook: (state, { id }) => removeRecord(state.webhooks, id),
  },
};
