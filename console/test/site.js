// An operator looks over a site's doors. tests/product/site/joining.rs has put each in a different state.

import assert from "node:assert/strict";
import { args, inspect, page, press, see, travel } from "./browser.js";

const row = (name) => page.locator(".doors li", { hasText: name });

await travel(args[0], async () => {
  await press("link", "Doors");
  const states = {
    "entrance-0": "In contact",
    "entrance-1": "Sensor lost",
    "entrance-2": "Out of contact",
    new: "Stale",
  };
  for (const [name, state] of Object.entries(states)) {
    await row(name).getByText(state, { exact: true }).waitFor();
  }
  assert.equal(await row("entrance-1").getByRole("button").count(), 0);
  await inspect("doors");

  await press("link", "Passages", row("entrance-2"));
  await see("Admitted at entrance-2.");
  await inspect("pooled");
  await page.getByLabel("Door").selectOption("entrance-1");
  await see("No passages match.");

  await press("link", "Doors");
  await press("button", "Forget", row("entrance-2"));
  await press("button", "Forget", page.getByRole("dialog"));
  await row("entrance-2").waitFor({ state: "detached" });
});
