import { chromium } from "playwright";

const browser = await chromium.launch({ executablePath: process.env.CHROMIUM });
const page = await browser.newPage();
page.setDefaultTimeout(3000);

await page.goto(process.env.SKILLKEEPER_SITE);
await page.getByLabel("Product").fill("Kettle");
await page.getByRole("button", { name: "Search" }).click();
console.log(JSON.stringify({ price: await page.getByTestId("price").innerText() }));
await browser.close();
