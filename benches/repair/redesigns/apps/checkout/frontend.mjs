// A coffee roaster's checkout, over classic form posts.
import * as ui from "../../ui/widgets.mjs";
import { dollars } from "../money.mjs";

const COUNTRIES = { us: "United States", ca: "Canada", ie: "Ireland", jp: "Japan" };
const SPEEDS = { standard: "Standard", express: "Express", overnight: "Overnight" };
const QUOTED_SPEEDS = { standard: "Standard", express: "Express" };

/** @param {any[]} items */
function shop(items) {
  const records = items.map(({ sku, name, price }) => ({
    Coffee: name,
    "Per bag": dollars(price),
    Order: ui.row([
      ui.button("Buy once", { send: "startOrder", args: { sku } }),
      ui.button("Buy monthly", { send: "subscribe", args: { sku } }),
    ]),
  }));
  return [ui.heading("This week's roasts"), ui.table(records)];
}

/** @param {any} draft */
function delivery({ id, name }) {
  return [
    ui.heading("Delivery"),
    ui.paragraph("One bag of ", name),
    ui.form({ send: "setDelivery", args: { id } }, [
      ui.wizard("Choose delivery", [
        ui.panel("Who is it for?", [ui.field("Recipient", "recipient"), ui.field("Street address", "street")]),
        ui.panel("How soon?", [ui.select("Delivery speed", "speed", SPEEDS), ui.submit("Review order")]),
      ]),
    ]),
  ];
}

/** @param {any} draft */
function review({ id, name, price, fee, recipient, street }) {
  return [
    ui.heading("Your order"),
    ui.section("Parcel", [ui.facts({ Contents: name, "Ships to": `${recipient}, ${street}` })]),
    ui.section("Payment", [
      ui.facts({
        Subtotal: dollars(price),
        Shipping: dollars(fee),
        Total: ui.text(dollars(price + fee), { testId: "order-total" }),
      }),
      ui.form({ send: "placeOrder", args: { id } }, [ui.submit("Place order")]),
    ]),
  ];
}

function thanks() {
  return [ui.heading("Thank you"), ui.paragraph("We will roast your coffee tomorrow.")];
}

/**
 * @param {any} quote
 * @param {Record<string, string>} params
 */
function postage(quote, { country, speed, bags = "" }) {
  const calculator = ui.section("Calculator", [
    ui.form({ search: "/postage" }, [
      ui.select("Destination", "country", COUNTRIES, country),
      ui.select("Service", "speed", QUOTED_SPEEDS, speed),
      ui.field("Number of bags", "bags", { value: bags }),
      ui.submit("Calculate"),
    ]),
  ]);
  if (quote.postage === undefined) {
    return [ui.heading("Postage abroad"), calculator];
  }
  const estimate = ui.section("Estimate", [
    ui.paragraph(
      "Optional insurance is ",
      ui.text(dollars(quote.insurance), { className: "insurance" }),
      ". Postage comes to ",
      ui.text(dollars(quote.postage), { className: "postage" }),
      ".",
    ),
    ui.facts({ "Transit (days)": String(quote.days), "Roasting (days)": "1" }),
  ]);
  return [ui.heading("Postage abroad"), calculator, estimate];
}

/** @param {any[]} addresses */
function addressBook(addresses) {
  const records = addresses.map((address) => ({
    Name: address.nickname,
    Location: `${address.street}, ${address.city}`,
    Kind: address.isBusiness ? "Workplace" : "Residence",
    Edit: ui.row([ui.button("Delete", { send: "deleteAddress", args: { id: address.id } })]),
  }));
  const form = ui.form({ send: "saveAddress" }, [
    ui.field("Nickname", "nickname"),
    ui.field("Street", "street"),
    ui.field("City", "city"),
    ui.checkbox("This is a business", "isBusiness"),
    ui.submit("Save address"),
  ]);
  return [ui.heading("Address book"), ui.dialog("Add address", "A new address", [form]), ui.table(records)];
}

/** @type {import("../types.mjs").Frontend} */
export default {
  title: "Ember Roasters",
  transport: "forms",
  navigation: [ui.link("Coffees", "/"), ui.link("Postage", "/postage"), ui.link("Addresses", "/addresses")],
  operations: {
    saveAddress: { method: "POST", path: "/addresses/save", next: "/addresses" },
    replaceDefaultAddress: { method: "POST", path: "/addresses/default", next: "/addresses" },
    deleteAddress: { method: "POST", path: "/addresses/delete", next: "/addresses" },
    startOrder: { method: "POST", path: "/checkout", next: "/checkout/:id/delivery" },
    setDelivery: { method: "POST", path: "/checkout/:id/delivery", next: "/checkout/:id/review" },
    placeOrder: { method: "POST", path: "/checkout/:id/place", next: "/thanks" },
    payAtOnce: { method: "POST", path: "/checkout/:id/express", next: "/thanks" },
    subscribe: { method: "POST", path: "/plans", next: "/thanks" },
  },
  pages: [
    { path: "/", query: "items", view: shop },
    { path: "/checkout/:id/delivery", query: "draft", view: delivery },
    { path: "/checkout/:id/review", query: "draft", view: review },
    { path: "/thanks", view: thanks },
    { path: "/postage", query: "quote", view: postage },
    { path: "/addresses", query: "addresses", view: addressBook },
  ],
};
