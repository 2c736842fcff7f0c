// An operator's journey through the console. tests/product/console.rs starts the daemon and plays the walks.
// With GAITD_SCREENSHOTS set to a folder, each stop is photographed at both sizes.

import assert from "node:assert/strict";
import { readFile } from "node:fs/promises";
import axe from "axe-core";
import { chromium } from "playwright-core";

const [executablePath, name, link, readOnlyLink] = process.argv.slice(2).map((argument) => argument.trim());
const DESKTOP = { viewport: { width: 1360, height: 800 }, colorScheme: "dark" };
const PHONE = { viewport: { width: 360, height: 740 }, colorScheme: "light" };

const browser = await chromium.launch({ executablePath });
const page = await browser.newPage(DESKTOP);
page.setDefaultTimeout(60_000);
const faults = [];
page.on("pageerror", (error) => faults.push(error.message));
page.on("console", (message) => /Content Security|Trusted/.test(message.text()) && faults.push(message.text()));
page.on("request", (request) => {
  const url = new URL(request.url());
  if (url.protocol !== "data:" && url.origin !== new URL(link).origin) {
    faults.push(`fetched ${url}`);
  }
});

const cue = (walk) => console.log(JSON.stringify({ event: "cue", walk }));
const see = (text, within = "main") => page.locator(within).getByText(text).first().waitFor();

/** Presses Tab until a control has the focus, and then Enter. Nothing in the journey uses a pointer. */
async function press(role, label, within = page) {
  const control = within.getByRole(role, { name: label }).first();
  for (let tabs = 0; !(await control.evaluate((element) => element === document.activeElement)); tabs++) {
    assert(tabs < 60, `Tab does not reach ${label}`);
    await page.keyboard.press("Tab");
  }
  await page.keyboard.press("Enter");
}

/** Checks the page as it stands on a phone and on a desktop. */
async function inspect(stop) {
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

async function walk(number) {
  await page.locator(".stage img:not([hidden])").waitFor();
  await page.locator(".stage line").first().waitFor({ state: "attached" });
  await page.locator(".figure").waitFor({ state: "detached" });
  cue(number);
}

async function enrol() {
  await press("link", "Enrol the first person");
  await page.getByLabel("Name").fill(name);
  assert.equal(await page.getByLabel(/^Id/).inputValue(), "b-o-neil-1");
  await page.getByLabel(/^Id/).fill(name);
  await page.getByLabel("Walks").fill("2");
  await inspect("form");
  await press("button", "Start walking");
  await see("0 of 2 walks");
  const tracked = page.locator(".figure").waitFor();
  for (const number of [0, 1]) {
    await walk(number);
    await see(`${number + 1} of 2 walks`);
  }
  await tracked;
  await inspect("enrol");
  await press("button", "Save");
  await page.getByRole("heading", { name, exact: true }).waitFor();
  await page.getByAltText("Gait Energy Volume").nth(1).waitFor();

  await press("button", "Edit");
  await page.getByLabel("Consent reference").fill("form 114");
  await page.keyboard.press("Enter");
  await see("form 114", ".facts");
  await inspect("person");
}

async function recognise() {
  await press("link", "Live");
  await walk(2);
  await see(name, ".passage");
  assert.equal(await page.locator(".passage small").first().textContent(), "Admitted.");
  await see("No one is enrolled.", ".passage");
  await inspect("live");

  await press("link", "Passages");
  await page.getByLabel("Person").selectOption(name);
  await page.locator(".passage").nth(1).waitFor({ state: "detached" });
  await page.locator("summary").press("Enter");
  await see("m/s");
  await inspect("passages");
  const [download] = await Promise.all([page.waitForEvent("download"), press("button", "Export CSV")]);
  assert((await readFile(await download.path(), "utf8")).includes(`,"'${name}",`));
}

async function lookWithoutTouching() {
  const guest = await browser.newPage();
  await guest.goto(readOnlyLink);
  await guest.getByText("Only an operator may see the depth image.").waitFor();
  await guest.getByRole("link", { name: "People" }).click();
  await guest.getByRole("link", { name }).click();
  await guest.getByText("form 114").waitFor();
  assert.deepEqual(await guest.getByRole("button").allTextContents(), ["Sign out"]);
  await guest.close();
}

async function erase() {
  await press("link", "People");
  await page.getByAltText("Gait Energy Volume").waitFor();
  await inspect("people");
  await press("link", name, page.locator("main"));
  await press("button", "Erase");
  await see(`Erase ${name}?`);
  await inspect("erase");
  await press("button", "Erase", page.getByRole("dialog"));
  await see("Erased 2 walks, and the name on 1 passage.", ".toasts");

  await press("link", "Live");
  await see("Erased person");
  await walk(3);
  await page.locator(".passage").nth(3).waitFor();
  assert.equal(await page.locator(".passage strong").first().textContent(), "Unknown");
  await press("link", "Health");
  await see("Erased", ".lines");
  await inspect("health");
  assert(!(await page.locator("main").textContent()).includes(name));
}

try {
  await page.goto(link);
  await see(name, ".brand");
  assert(!page.url().includes("login"));
  await enrol();
  await recognise();
  await lookWithoutTouching();
  await erase();

  await press("button", "Sign out");
  await page.getByLabel("Token").waitFor();
  await page.goto(link);
  await see("This link has been used");
  await inspect("sign-in");
  assert.deepEqual(faults, []);
  cue(null);
} catch (error) {
  console.error(faults, await page.locator("body").innerText());
  throw error;
} finally {
  await browser.close();
}
