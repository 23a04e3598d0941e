// A shop's search and results, over a JSON API.
import * as ui from "../../ui/widgets.mjs";
import { dollars } from "../money.mjs";

const CATEGORIES = { all: "All categories", kitchen: "Kitchen", garden: "Garden", lighting: "Lighting" };
const ORDERS = { name: "Name", cheapest: "Lowest price", dearest: "Highest price", lightest: "Lowest weight" };

/** @type {Record<string, string>} */
const OCCASIONS = { everyday: "Everyday", birthday: "Birthday", wedding: "Wedding", housewarming: "Housewarming" };

function home() {
  return [
    ui.heading("Welcome"),
    ui.paragraph("Useful things for the kitchen, the garden and the desk."),
    ui.form({ search: "/search" }, [ui.row([ui.field("Search products", "q", { look: "search" }), ui.submit("Find")])]),
  ];
}

/** @param {any[]} products */
function productTable(products) {
  return ui.table(
    products.map((product) => ({
      Product: ui.link(product.name, `/products/${product.id}`),
      Price: dollars(product.price),
      "List price": dollars(product.listPrice),
      Stock: String(product.stock),
    })),
  );
}

/** @param {any[]} products */
function results(products) {
  return [ui.heading("Results"), productTable(products)];
}

/**
 * @param {any[]} products
 * @param {Record<string, string>} params
 */
function browse(products, params) {
  const filters = [
    ui.select("Category", "category", CATEGORIES, params.category),
    ui.select("Sort by", "sort", ORDERS, params.sort),
    ui.checkbox("In stock only", "available", Boolean(params.available)),
  ];
  return [
    ui.heading("All products"),
    ui.form({ search: "/browse" }, [ui.row(filters)], { submitsOnChange: true }),
    productTable(products),
  ];
}

/** @param {any} product */
function productPage(product) {
  return [
    ui.heading(product.name),
    ui.section("Specifications", [
      ui.facts({ "Product weight (kg)": String(product.weight), "Packed weight (kg)": String(product.packedWeight) }),
    ]),
    ui.section("Buying", [
      ui.facts({
        "List price": ui.text(dollars(product.listPrice), { testId: "list-price" }),
        Price: ui.text(dollars(product.price), { testId: "price" }),
      }),
      ui.paragraph(`Orders of ${dollars(75)} or more are delivered free.`),
    ]),
  ];
}

/** @param {any[]} lists */
function wishLists(lists) {
  const records = lists.map((list) => ({
    List: list.name,
    Event: OCCASIONS[list.occasion],
    "Visible to": list.isPrivate ? "Only you" : "Anyone",
    Manage: ui.row([ui.button("Delete", { send: "deleteList", args: { id: list.id } })]),
  }));
  return [
    ui.heading("Wish lists"),
    ui.section("Your lists", [ui.table(records)]),
    ui.section("Start a list", [
      ui.form({ send: "createList" }, [
        ui.field("List name", "name"),
        ui.select("Occasion", "occasion", OCCASIONS),
        ui.checkbox("Keep private", "isPrivate"),
        ui.submit("Create list"),
      ]),
    ]),
  ];
}

/** @type {import("../types.mjs").Frontend} */
export default {
  title: "Harbor Goods",
  transport: "json",
  navigation: [ui.link("Home", "/"), ui.link("Browse", "/browse"), ui.link("Wish lists", "/lists")],
  operations: {
    products: { method: "GET", path: "/api/products" },
    product: { method: "GET", path: "/api/products/:id" },
    lists: { method: "GET", path: "/api/lists" },
    createList: { method: "POST", path: "/api/lists" },
    publishList: { method: "POST", path: "/api/registries" },
    deleteList: { method: "DELETE", path: "/api/lists/:id" },
  },
  pages: [
    { path: "/", view: home },
    { path: "/search", query: "products", view: results },
    { path: "/browse", query: "products", view: browse },
    { path: "/products/:id", query: "product", view: productPage },
    { path: "/lists", query: "lists", view: wishLists },
  ],
};
