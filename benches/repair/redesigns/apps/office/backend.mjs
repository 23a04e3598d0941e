import { addRecord, findRecord, removeRecord, searchRecords } from "../records.mjs";

/** @type {(state: any, number: string, changes: object) => any} */
function updateInvoice(state, number, changes) {
  return Object.assign(findRecord(state.invoices, { number }), changes);
}

/** @type {import("../types.mjs").Backend} */
export default {
  queries: {
    invoices: (state, { q }) => searchRecords(state.invoices, "number", q),
    invoice: (state, { number }) => findRecord(state.invoices, { number }),
    contacts: (state) => state.contacts,
  },
  mutations: {
    addContact: (state, { name, email, role }) =>
      addRecord(state, state.contacts, { name, email, role, hasPortal: false }),
    inviteContact: (state, { name, email, role }) =>
      addRecord(state, state.contacts, { name, email, role, hasPortal: true }),
    removeContact: (state, { id }) => removeRecord(state.contacts, id),
    sendReminder: (state, { number, tone, message }) => addRecord(state, state.reminders, { number, tone, message }),
    sendToCollection: (state, { number }) => updateInvoice(state, number, { status: "In collection" }),
    writeOff: (state, { number }) => updateInvoice(state, number, { status: "Written off", balance: 0 }),
  },
};
