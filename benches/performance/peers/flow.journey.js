// The same eight steps and the same two expectations, for Elastic Synthetics.
const { expect, journey, step } = require("@elastic/synthetics");

for (let number = 0; number < Number(process.env.CHECKS); number++) {
  journey(`check ${number}`, ({ page }) => {
    step("Find the price", async () => {
      await page.goto(`${process.env.SITE}/login`);
      await page.getByLabel("Email").fill("ada@shop.test");
      await page.getByLabel("Password").fill(process.env.PASSWORD);
      await page.getByRole("button", { name: "Sign in" }).click();
      await page.getByRole("searchbox", { name: "Search" }).fill("kettle");
      await page.keyboard.press("Enter");
      await page.getByRole("link", { name: "Copper kettle" }).click();
      await expect(page.locator(".price")).toHaveText("$24.50");
      await expect(page.locator("body")).toContainText("Copper kettle");
    });
  });
}
