import { expect, test } from "@playwright/test";

test("sign in", async ({ page }) => {
  await page.goto("/login");
  await page.getByLabel("Password").fill(process.env.SHOP_PASSWORD ?? "");
  await page.getByRole("button", { name: "Sign in" }).click();
  await expect(page.getByText("Signed in")).toBeVisible();
  await page.context().storageState({ path: ".auth/state.json" });
});
