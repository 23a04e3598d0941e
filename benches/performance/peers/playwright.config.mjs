// Its defaults, but for two workers and the same browser.
export default {
  outputDir: `${process.env.TMPDIR}/results`,
  fullyParallel: true,
  workers: 2,
  use: { baseURL: process.env.SITE, launchOptions: { executablePath: process.env.SKILLKEEPER_BROWSER } },
};
