// The checks for Elastic Synthetics.
const { expect, journey, step } = require("@elastic/synthetics");
const { runFlow } = require("./flows.js");

for (let number = 0; number < Number(process.env.CHECKS); number++) {
  journey(`check ${number}`, ({ page }) => {
    step("The whole flow", () => runFlow(page, expect));
  });
}
