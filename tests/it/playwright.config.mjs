// Runs exported tests in the browser that the other tests use.
export default {
  testDir: process.env.EXPORTED,
  outputDir: `${process.env.EXPORTED}/results`,
  reporter: "json",
  workers: 1,
  use: { launchOptions: { executablePath: process.env.BROWSER_PROGRAM } },
};
