// Every door of the site, and how each is keeping up.

/** @import { SiteDoor } from "./api.js" */
/** @import { Tone } from "./dom.js" */
/** @import { Door, Visit } from "./door.js" */
import { call, repeat } from "./api.js";
import { ask, button, fill, h, heading, notice, onChange, pill, sign, toast } from "./dom.js";
import { moment, trouble } from "./words.js";

/** Each state's tone, its name and what follows from it. @type {Record<SiteDoor["state"], [Tone, string, string]>} */
const STATES = {
  in_contact: ["good", "In contact", "Has the whole gallery."],
  behind: ["warn", "Behind", "Has a backlog, or has yet to confirm the latest change."],
  out_of_contact: ["warn", "Out of contact", "Changes do not reach it. If it is running, it admits by an old gallery."],
  stale: ["bad", "Stale", "Admits no one until it has caught up."],
  unknown: ["plain", "Unknown", "This door is out of contact, and cannot tell."],
};

const NOW = "just now";

/** @param {string} name */
function forget(name) {
  const what = "This takes it off the list, and does not shut it out. If it was lost, run gaitd site rekey.";
  return ask(`Forget ${name}?`, [h("p", {}, what)], ["danger", "Forget"], async () => {
    await call(`doors/${encodeURIComponent(name)}`, { method: "DELETE" });
    toast("good", `Forgot ${name}.`);
  });
}

/** @param {Door} door @param {SiteDoor} listed */
function line(door, { name, here, state, sensor, version, last_contact }) {
  const [tone, label, meaning] = STATES[state];
  const contact = last_contact ? `last contact ${last_contact === NOW ? NOW : moment(last_contact)}` : "no contact yet";
  const words = h(
    "span",
    { class: "words" },
    h("strong", {}, here ? `${name} (this door)` : name),
    h("small", {}, meaning),
    h("small", {}, `Version ${version}, ${contact}`),
  );
  const isGone = !here && sensor === null && state !== "unknown";
  const rest = h(
    "span",
    { class: "row" },
    sensor === "lost" && pill("bad", "Sensor lost"),
    pill(tone, label),
    h("a", { class: "button", href: `#/passages?${new URLSearchParams({ door: name })}` }, "Passages"),
    isGone && door.mayOperate && button("", () => forget(name), "Forget…"),
  );
  return h("li", {}, sign(sensor === "lost" ? "bad" : tone), words, rest);
}

/** @param {Visit} visit */
export function doorsPage({ door, signal }) {
  const [notices, list] = [h("div", { class: "stack", role: "status" }), h("ul", { class: "lines doors" })];
  /** @type {(found: [Tone, string][]) => void} */
  const showTroubles = onChange((found) => fill(notices, ...found.map(([tone, words]) => notice(tone, words))));
  door.watch("status", signal, () => {
    showTroubles(door.status.problems.filter(({ kind }) => kind === "stale" || kind.startsWith("site_")).map(trouble));
  });
  /** @type {(doors: SiteDoor[]) => void} */
  const showDoors = onChange((doors) => fill(list, ...doors.map((listed) => line(door, listed))));
  repeat(signal, 1000, async () => {
    /** @type {SiteDoor[]} */
    const doors = await call("doors", { signal });
    // A door that is being heard is heard every few seconds, and redrawing for that would take away the focus.
    const isHeard = (/** @type {SiteDoor} */ { state }) => state === "in_contact";
    showDoors(doors.map((listed) => (isHeard(listed) ? { ...listed, last_contact: NOW } : listed)));
  });
  return [heading("Doors"), notices, h("div", { class: "card" }, list)];
}
