// A browser for the journeys, whose path is their first argument.
// With GAITD_SCREENSHOTS set to a folder, each stop is photographed at both sizes.

import assert from "node:assert/strict";
import axe from "axe-core";
import { chromium } from "playwright-core";

const [executablePath, ...rest] = process.argv.slice(2).map((argument) => argument.trim());
export const args = rest;
let origin;
const DESKTOP = { viewport: { width: 1360, height: 800 }, colorScheme: "dark" };
const PHONE = { viewport: { width: 360, height: 740 }, colorScheme: "light" };

export const browser = await chromium.launch({ executablePath });
export const page = await browser.newPage(DESKTOP);
page.setDefaultTimeout(60_000);
const faults = [];
page.on("pageerror", (error) => faults.push(error.message));
page.on("console", (message) => /Content Security|Trusted/.test(message.text()) && faults.push(message.text()));
page.on("request", (request) => {
  const url = new URL(request.url());
  if (url.protocol !== "data:" && url.origin !== origin) {
    faults.push(`fetched ${url}`);
  }
});

export const see = (text, within = "main") => page.locator(within).getByText(text).first().waitFor();

/** Presses Tab until a control has the focus, and then Enter. Nothing in the journey uses a pointer. */
export async function press(role, label, within = page) {
  const control = within.getByRole(role, { name: label }).first();
  for (let tabs = 0; !(await control.evaluate((element) => element === document.activeElement)); tabs++) {
    assert(tabs < 60, `Tab does not reach ${label}`);
    await page.keyboard.press("Tab");
  }
  await page.keyboard.press("Enter");
}

/** Checks the page as it stands on a phone and on a desktop. */
export async function inspect(stop) {
  for (const [size, { viewport, colorScheme }] of Object.entries({ phone: PHONE, desktop: DESKTOP })) {
    await page.setViewportSize(viewport);
    await page.emulateMedia({ colorScheme });
    if (process.env.GAITD_SCREENSHOTS) {
      await page.screenshot({ path: `${process.env.GAITD_SCREENSHOTS}/${stop}-${size}.png` });
    }
    assert(await page.evaluate(() => document.documentElement.scrollWidth <= innerWidth), `${stop} is too wide`);
    await page.evaluate(`if (!window.axe) { ${axe.source} }`);
    const { violations } = await page.evaluate(() => window.axe.run({ preload: false }));
    faults.push(...violations.map(({ help, nodes }) => `${stop} on a ${size}: ${help}: ${nodes[0].html}`));
  }
  assert.equal(await page.locator("b").count(), 0, "the name became markup");
}

/** Signs in with a link and makes a journey, in which no page may have had a fault. */
export async function travel(link, journey) {
  try {
    origin = new URL(link).origin;
    await page.goto(link);
    await journey();
    assert.deepEqual(faults, []);
  } catch (error) {
    console.error(faults, await page.locator("body").innerText());
    throw error;
  } finally {
    await browser.close();
  }
}
