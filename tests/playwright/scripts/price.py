import asyncio
import json
import os

from playwright.async_api import async_playwright


async def main():
    async with async_playwright() as playwright:
        browser = await playwright.chromium.launch(executable_path=os.environ["CHROMIUM"])
        page = await browser.new_page()
        page.set_default_timeout(3000)

        await page.goto(os.environ["SKILLKEEPER_SITE"])
        await page.get_by_label("Product").fill("Kettle")
        await page.get_by_role("button", name="Search").click()
        print(json.dumps({"price": await page.get_by_test_id("price").inner_text()}))
        await browser.close()


asyncio.run(main())
