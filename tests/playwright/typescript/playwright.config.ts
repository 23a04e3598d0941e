import { defineConfig } from "@playwright/test";

export default defineConfig({
  retries: 2,
  expect: { timeout: 3000 },
  use: {
    baseURL: process.env.SITE,
    actionTimeout: 3000,
    launchOptions: { executablePath: process.env.CHROMIUM },
  },
  projects: [
    { name: "setup", testMatch: /setup\.ts/ },
    { name: "chromium", dependencies: ["setup"], use: { storageState: ".auth/state.json" } },
  ],
});
