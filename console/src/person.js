// One subject: their walks, details and passages, and what can be done about them.

/** @import { Passage, Subject } from "./api.js" */
/** @import { Door, Visit } from "./door.js" */
import { call, subjectPath } from "./api.js";
import { ask, button, card, empty, facts, field, fill, h, heading, notice, onChange, toast } from "./dom.js";
import { passageList } from "./passages.js";
import { gev, pills } from "./people.js";
import { count, day, moment, sentence, startOfDay } from "./words.js";

/**
 * The fields for a subject's name, consent and expiry, and a way to read what has been changed in them.
 * @param {Subject} [subject]
 */
export function detailFields(subject) {
  const name = h("input", { value: subject?.name, maxlength: 200, autocomplete: "off" });
  const consent = h("input", { value: subject?.consent, maxlength: 200, autocomplete: "off" });
  // Sweden writes dates as a date field wants them.
  const expires = h("input", {
    type: "date",
    value: subject?.expires && new Date(subject.expires).toLocaleDateString("sv"),
  });
  return {
    name,
    fields: [
      field("Name", name),
      field("Consent reference", consent, "Where the record of their agreement is kept."),
      field("Expires", expires, "From the start of this day they are not admitted."),
    ],
    read: () => ({
      name: name.value.trim() || null,
      consent: consent.value.trim() || null,
      expires: expires.value === expires.defaultValue ? undefined : startOfDay(expires),
    }),
  };
}

/** @param {Door} door @param {Subject} subject */
function erase(door, { id, origin, walks }) {
  const what = `This deletes their ${count(walks.length, "walk")} and takes their name off the passage log, for good.`;
  const rest =
    origin.kind === "config" && notice("warn", `Also remove their entry and recordings from ${origin.path}.`);
  return ask(`Erase ${door.name(id)}?`, [h("p", {}, what), ...(rest ? [rest] : [])], ["danger", "Erase"], async () => {
    /** @type {{walks: number, passages: number}} */
    const erased = await call(subjectPath(id), { method: "DELETE" });
    await door.refresh();
    location.replace("#/people");
    toast("good", `Erased ${count(erased.walks, "walk")}, and the name on ${count(erased.passages, "passage")}.`);
  });
}

/** @param {Door} door @param {Subject} subject */
function actions(door, subject) {
  const { id, standing, origin } = subject;
  /** @param {string} path @param {string} method @param {unknown} [body] */
  const change = (path, method, body) => call(subjectPath(id) + path, { method, body }).then(() => door.refresh());
  const edit = () => {
    const { fields, read } = detailFields(subject);
    return ask("Edit details", fields, ["primary", "Save"], () => change("", "PATCH", read()));
  };
  const isRetired = standing === "retired";
  const [verb, label] = standing === "disabled" ? ["/enable", "Enable"] : ["/disable", "Disable"];
  return [
    !isRetired && h("a", { class: "button", href: `#/enrol?${new URLSearchParams({ id })}` }, "Add walks"),
    origin.kind === "live" && button("", edit, "Edit"),
    !isRetired && button("", () => change(verb, "POST"), label),
    button("danger", () => erase(door, subject), "Erase…"),
  ];
}

/** @param {Visit} visit @param {Subject} subject */
function overview(visit, subject) {
  const { id, origin, enrolled, expires, consent, walks, quality } = subject;
  const origins = { live: "Live enrolment", config: origin.path, door: `The config of the door ${origin.name}` };
  const details = facts({
    Id: h("code", {}, id),
    Enrolled: day(enrolled),
    From: origins[origin.kind],
    Consent: consent ?? "No reference",
    Expires: expires ? moment(expires) : "Never",
  });
  const figure = (/** @type {Subject["walks"][number]} */ walk) => {
    const caption = walk.learnt ? `Learnt ${moment(walk.enrolled)}` : (walk.recording ?? moment(walk.enrolled));
    return h("figure", {}, gev(visit, id, walk.uid), h("figcaption", {}, caption));
  };
  const about = h("small", {}, "Each walk's Gait Energy Volume from the front and the side. Blur is movement.");
  const advice = quality.advice.map((words) => notice("warn", sentence(words)));
  return [
    card("Walks", h("div", { class: "walks" }, ...walks.map(figure)), about),
    card("Details", pills(subject), ...advice, details),
  ];
}

/** @param {Visit} visit */
export function personPage(visit) {
  const { door, signal, query } = visit;
  const id = query.get("id") ?? "";
  const page = h("div", { class: "stack" });
  const recent = passageList(door, "They have not come since they were enrolled.");
  const all = h("a", { href: `#/passages?${new URLSearchParams({ subject: id })}` }, "See all");
  const passages = h("section", { class: "card flush" }, h("header", {}, h("h2", {}, "Passages"), all), recent.element);

  /** @type {(subject: Subject | null) => void} */
  const show = onChange((subject) => {
    if (!subject) {
      return fill(page, heading("Not enrolled"), empty("No one has this id. They may have been erased."));
    }
    const hadFocus = page.contains(document.activeElement);
    const title = heading(door.name(id), ...(door.mayOperate ? actions(door, subject) : []));
    fill(page, title, h("div", { class: "split" }, ...overview(visit, subject)), passages);
    if (hadFocus) {
      page.querySelector("h1")?.focus();
    }
  });
  door.watch("subjects", signal, () => show(door.subjects.get(id) ?? null));
  door.watch("passages", signal, async () => {
    if (door.subjects.has(id)) {
      /** @type {Passage[]} */
      const theirs = await call(`passages?${new URLSearchParams({ subject: id, limit: "10" })}`, { signal });
      recent.show(theirs);
    }
  });
  return [page];
}
