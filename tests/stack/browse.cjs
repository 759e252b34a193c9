// Opens URL in Chromium, clicks each button or link that is named after it, and prints each page as a line of JSON.
// With SHADOW_TEST_SCREENSHOTS set to a folder, it also saves a picture of each page there.
const { chromium } = require("../../.tools/playwright/node_modules/playwright-core");

async function main([url, ...clicks]) {
  const browser = await chromium.launch({
    executablePath: process.env.SHADOW_TEST_CHROMIUM,
    args: ["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1", "--no-proxy-server"],
  });
  try {
    const page = await browser.newPage({ viewport: { width: 900, height: 700 } });
    page.setDefaultTimeout(120_000);
    const report = async () => {
      await page.waitForLoadState();
      console.log(JSON.stringify({ url: page.url(), text: await page.innerText("body") }));
      const folder = process.env.SHADOW_TEST_SCREENSHOTS;
      if (folder) await page.screenshot({ path: `${folder}/${Date.now()}.png` });
    };
    await page.goto(url);
    await report();
    for (const name of clicks) {
      const before = page.url();
      await page.getByRole("button", { name }).or(page.getByRole("link", { name })).click();
      await page.waitForURL((now) => now.href !== before);
      await report();
    }
  } finally {
    await browser.close();
  }
}

main(process.argv.slice(2));
