import { expect } from "@playwright/test";
import { test } from "./pages/shop";

test("Finds a price", async ({ page, shop }) => {
  await shop.search("Kettle");
  await expect(page.getByTestId("price")).toHaveText("$24");
});

test("Fills the cart @cart", async ({ page, shop }) => {
  await shop.search("Teapot");
  await page.getByRole("button", { name: "Add to cart" }).click();
  await expect(page.getByRole("status")).toHaveText("1 Teapot");
});
