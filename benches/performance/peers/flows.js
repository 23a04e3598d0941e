// The benchmark's checks for tools with Playwright's API. Each has the same eight steps and two expectations as ours.
const { FLOW = "shop", PASSWORD, SITE } = process.env;

async function shop(page, expect) {
  await page.goto(`${SITE}/login`);
  await page.getByLabel("Email").fill("ada@shop.test");
  await page.getByLabel("Password").fill(PASSWORD);
  await page.getByRole("button", { name: "Sign in" }).click();
  await page.getByRole("searchbox", { name: "Search" }).fill("kettle");
  await page.keyboard.press("Enter");
  await page.getByRole("link", { name: "Copper kettle" }).click();
  await expect(page.locator(".price")).toHaveText("$24.50");
  await expect(page.locator("body")).toContainText("Copper kettle");
}

async function django(page, expect) {
  await page.goto(`${SITE}/admin/auth/user/`);
  await page.getByLabel("Username:").fill("ada");
  await page.getByLabel("Password:").fill(PASSWORD);
  await page.getByRole("button", { name: "Log in" }).click();
  await page.locator("#searchbar").fill("user-4");
  await page.keyboard.press("Enter");
  await page.getByRole("link", { name: "user-42" }).click();
  await expect(page.locator("#content > h2")).toHaveText("user-42");
  await expect(page.locator("body")).toContainText("Change user");
}

exports.runFlow = { shop, django }[FLOW];
