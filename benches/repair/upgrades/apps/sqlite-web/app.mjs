// sqlite-web browses and edits an SQLite database.
import fs from "node:fs/promises";
import path from "node:path";
import { HOST } from "../../site.mjs";

/** @import { Application, Data } from "../../application.mjs" */
/** @import { Site } from "../../site.mjs" */

const DATABASE = "shop.db";
const PASSWORD = "back-office-key";

/** @type {Application} */
export default {
  secrets: { DATABASE_PASSWORD: PASSWORD },
  env: () => ({ SQLITE_WEB_PASSWORD: PASSWORD }),

  // The old release's style sheet loads a font from the internet.
  async afterInstall(folder, release) {
    if (release === "old") {
      const file = path.join(folder, "venv/lib/python3.11/site-packages/sqlite_web/static/css/bootstrap.min.css");
      const styles = await fs.readFile(file, "utf8");
      await fs.writeFile(file, styles.replace(/@import url\("https:[^"]*"\);/, ""));
    }
  },

  async beforeStart(site) {
    if (site.release === "old") {
      await site.execute("sqlite3", [DATABASE, ".read shop.sql"]);
    }
  },

  command: (site) => ["sqlite_web", "--no-browser", "--password", `--host=${HOST}`, `--port=${site.port}`, DATABASE],

  async readData(site) {
    /** @type {Data} */
    const data = {};
    for (const { type, name } of await query(site, "SELECT type, name FROM sqlite_master")) {
      data[`${type}/${name}`] = true;
      if (type === "table") {
        const rows = await query(site, `SELECT * FROM "${name}"`);
        for (const column of await query(site, `PRAGMA table_info("${name}")`)) {
          data[`column/${name}/${column.name}`] = { type: column.type, values: rows.map((row) => row[column.name]) };
        }
      }
    }
    return data;
  },

  jobs: {
    "add-column": {
      inputs: { table: "products", column: "supplier" },
      mayChange: /^column\/(customers\/check_\w+|products\/supplier)$/,
      compare: (_outputs, data) => ({ actual: data["column/products/supplier"]?.type, expected: "TEXT" }),
    },
    "count-orders": {
      inputs: { status: "paid" },
      compare({ total }, data) {
        /** @type {string[]} */
        const statuses = data["column/orders/status"].values;
        return { actual: total, expected: String(statuses.filter((status) => status === "paid").length) };
      },
    },
    "count-rows": {
      inputs: { table: "products" },
      compare: ({ rows }, data) => ({ actual: rows, expected: String(data["column/products/id"].values.length) }),
    },
    "create-table": {
      inputs: { table: "suppliers" },
      mayChange: /^(table|column)\/(check_\w+|suppliers)(\/|$)/,
      compare: (_outputs, data) => ({ actual: "table/suppliers" in data, expected: true }),
    },
    "product-price": {
      inputs: { product: "Anvil" },
      compare({ price }, data) {
        const index = data["column/products/name"].values.indexOf("Anvil");
        return { actual: Number(price), expected: data["column/products/price"].values[index] };
      },
    },
  },
};

/**
 * @param {Site} site
 * @param {string} sql
 * @returns {Promise<Record<string, any>[]>}
 */
async function query(site, sql) {
  const output = await site.execute("sqlite3", ["-readonly", "-json", DATABASE, sql]);
  return output === "" ? [] : JSON.parse(output);
}
