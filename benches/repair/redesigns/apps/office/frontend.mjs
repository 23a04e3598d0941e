// A back office with invoices and contacts, over classic form posts.
import * as ui from "../../ui/widgets.mjs";
import { dollars } from "../money.mjs";

/** @type {Record<string, string>} */
const ROLES = { other: "Other", billing: "Billing", owner: "Owner", buyer: "Buyer" };
const TONES = { firm: "Firm", friendly: "Friendly", final: "Final notice" };

function home() {
  return [ui.heading("Overview"), ui.paragraph("The books are closed on the last day of each month.")];
}

/**
 * @param {any[]} invoices
 * @param {Record<string, string>} params
 */
function invoiceList(invoices, { q = "" }) {
  const records = invoices.map((invoice) => ({
    Number: ui.link(invoice.number, `/invoices/${invoice.number}`),
    Customer: invoice.customer,
    Total: dollars(invoice.total),
    Balance: ui.text(dollars(invoice.balance), { className: "balance" }),
    "Days late": String(invoice.daysLate),
  }));
  return [
    ui.heading("Invoices"),
    ui.form({ search: "/invoices" }, [ui.row([ui.field("Invoice number", "q", { value: q }), ui.submit("Look up")])]),
    ui.table(records),
  ];
}

/** @param {any} invoice */
function invoicePage({ number, customer, balance, status }) {
  return [
    ui.heading(`Invoice ${number}`),
    ui.section("Summary", [ui.facts({ Customer: customer, Balance: dollars(balance), Status: status })]),
    ui.section("Follow-up", [
      ui.row([
        ui.button("Write reminder", { go: `/invoices/${number}/reminder`, args: { number } }),
        ui.button("Write off", { send: "writeOff", args: { number } }),
      ]),
    ]),
  ];
}

/** @param {any} invoice */
function reminderPage({ number, customer }) {
  return [
    ui.heading(`Reminder for invoice ${number}`),
    ui.form({ send: "sendReminder", args: { number } }, [
      ui.wizard("Review", [
        ui.panel("Compose", [ui.select("Tone", "tone", TONES), ui.field("Message", "message")]),
        ui.panel("Check and send", [
          ui.facts({ Recipient: ui.text(customer, { domId: "recipient" }), Sender: "Accounts team" }),
          ui.submit("Send reminder"),
        ]),
      ]),
    ]),
  ];
}

/** @param {any[]} contacts */
function contactList(contacts) {
  const records = contacts.map((contact) => ({
    Name: contact.name,
    Address: contact.email,
    Position: ui.text(ROLES[contact.role], { testId: "position" }),
    Manage: ui.row([ui.button("Remove", { send: "removeContact", args: { id: contact.id } })]),
  }));
  return [
    ui.heading("Contacts"),
    ui.row([ui.button("New contact", { go: "/contacts/new" }), ui.button("Open invoices", { go: "/invoices" })]),
    ui.table(records),
  ];
}

function newContact() {
  const confirm = { title: "Add this contact?", text: "Your team will see it.", yes: "Yes, add", no: "Go back" };
  return [
    ui.heading("Add a contact"),
    ui.form({ send: "addContact" }, [
      ui.field("Full name", "name"),
      ui.field("Email", "email"),
      ui.select("Role", "role", ROLES),
      ui.submit("Save contact", { confirm }),
    ]),
  ];
}

/** @type {import("../types.mjs").Frontend} */
export default {
  title: "Ledgerline",
  transport: "forms",
  navigation: [ui.link("Overview", "/"), ui.link("Invoices", "/invoices"), ui.link("Contacts", "/contacts")],
  operations: {
    addContact: { method: "POST", path: "/contacts/create", next: "/contacts" },
    inviteContact: { method: "POST", path: "/contacts/invite", next: "/contacts" },
    removeContact: { method: "POST", path: "/contacts/:id/remove" },
    sendReminder: { method: "POST", path: "/invoices/:number/reminders", next: "/invoices/:number" },
    sendToCollection: { method: "POST", path: "/invoices/:number/collection" },
    writeOff: { method: "POST", path: "/invoices/:number/write-off" },
  },
  pages: [
    { path: "/", view: home },
    { path: "/invoices", query: "invoices", view: invoiceList },
    { path: "/invoices/:number", query: "invoice", view: invoicePage },
    { path: "/invoices/:number/reminder", query: "invoice", view: reminderPage },
    { path: "/contacts", query: "contacts", view: contactList },
    { path: "/contacts/new", view: newContact },
  ],
};
