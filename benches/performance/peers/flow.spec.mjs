// The checks for Playwright Test.
import { expect, test } from "@playwright/test";
import { runFlow } from "./flows.js";

for (let number = 0; number < Number(process.env.CHECKS); number++) {
  test(`check ${number}`, ({ page }) => runFlow(page, expect));
}
