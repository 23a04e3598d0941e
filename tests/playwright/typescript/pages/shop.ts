import { test as base, type Locator, type Page } from "@playwright/test";

class Shop {
  readonly searchButton: Locator;

  constructor(readonly page: Page) {
    this.searchButton = /* 🔍 */ page.getByRole("button", { name: "Search" });
  }

  async search(product: string) {
    await this.page.goto("/");
    await this.page.getByLabel("Product").fill(product);
    await this.searchButton.click();
  }
}

export const test = base.extend<{ shop: Shop }>({
  shop: ({ page }, use) => use(new Shop(page)),
});
