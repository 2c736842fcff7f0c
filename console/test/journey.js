// An operator's journey through the console. tests/product/console.rs starts the daemon and plays the walks.

import assert from "node:assert/strict";
import { readFile } from "node:fs/promises";
import { args, browser, inspect, page, press, see, travel } from "./browser.js";

const [name, link, readOnlyLink] = args;
const cue = (walk) => console.log(JSON.stringify({ event: "cue", walk }));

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
  await see("No one may enter.");
  await inspect("health");
  assert(!(await page.locator("main").textContent()).includes(name));
}

async function leaveWhileLoading() {
  await press("link", "Live");
  await page.locator(".stage").waitFor();
  await page.route("**/api/v1/accuracy", () => {});
  await Promise.all([page.waitForRequest("**/api/v1/accuracy"), press("link", "Health")]);
  await press("link", "People");
  await see("No one is enrolled.");
}

await travel(link, async () => {
  await see(name, ".brand");
  assert(!page.url().includes("login"));
  await enrol();
  await recognise();
  await lookWithoutTouching();
  await erase();
  await leaveWhileLoading();

  await press("button", "Sign out");
  await page.getByLabel("Token").waitFor();
  await page.goto(link);
  await see("This link has been used");
  await inspect("sign-in");
});
cue(null);
