// The passage log, and a passage as every page shows it.

/** @import { Passage, SiteDoor } from "./api.js" */
/** @import { Door, Visit } from "./door.js" */
import { call, repeat, request } from "./api.js";
import { button, empty, facts, field, fill, h, heading, icon, onChange, sign } from "./dom.js";
import { count, measure, moment, outcome, sentence, startOfDay, VERDICTS } from "./words.js";

const PAGE = 50;

/** @param {Door} door @param {Passage} passage */
function entry(door, passage) {
  const { who, tone } = outcome(door, passage);
  const admitted = passage.live ? "Admitted" : "Would be admitted";
  const result = `${passage.live ? "" : "Replayed. "}${passage.admit ? admitted : "Not admitted"}${door.status.site ? ` at ${passage.door}` : ""}.`;
  const why = passage.explanation ? `${result} ${sentence(passage.explanation)}` : result;
  const scores = passage.candidates.map(({ subject, score }) =>
    h("div", {}, `${door.name(subject)}: ${score.toFixed(1)}`),
  );
  const summary = h(
    "summary",
    {},
    sign(tone),
    h("span", { class: "words" }, h("strong", {}, who), h("small", {}, why)),
    h("time", { datetime: passage.time }, moment(passage.time)),
  );
  const details = facts({
    Verdict: VERDICTS[passage.verdict],
    Badge: passage.claimed !== null && door.name(passage.claimed),
    Height: measure(passage.height_m, "m"),
    Speed: measure(passage.speed_m_s, "m/s"),
    Gait: passage.cycles !== null && `${count(passage.cycles, "cycle")} of ${measure(passage.cycle_s, "s")}`,
    Scores: scores.length > 0 && h("div", {}, ...scores),
    Event: h("code", {}, passage.id),
  });
  return h("details", { class: "passage" }, summary, details);
}

/**
 * A list of passages. An entry that has not changed stays in place, and so stays open and focused.
 * @param {Door} door
 * @param {string} none what to say when it is empty
 */
export function passageList(door, none) {
  const element = h("div", { class: "passages" });
  /** @type {Map<string, Element>} */
  let shown = new Map();
  const show = (/** @type {Passage[]} */ passages) => {
    const keyed = passages.map((passage) => {
      const key = JSON.stringify([passage.id, passage.explanation, passage.candidates, outcome(door, passage)]);
      return /** @type {const} */ ([key, shown.get(key) ?? entry(door, passage)]);
    });
    shown = new Map(keyed);
    const wanted = new Set(shown.size > 0 ? shown.values() : [empty(none)]);
    for (const child of [...element.children].filter((child) => !wanted.has(child))) {
      child.remove();
    }
    for (const [place, child] of [...wanted].entries()) {
      if (element.children[place] !== child) {
        element.insertBefore(child, element.children[place] ?? null);
      }
    }
  };
  return { element, show };
}

/** @param {URLSearchParams} query */
async function download(query) {
  const href = URL.createObjectURL(await (await request(`passages.csv?${query}`)).blob());
  h("a", { href, download: "passages.csv" }).click();
  URL.revokeObjectURL(href);
}

/** @param {Visit} visit */
function filters({ door, query, signal }) {
  /** @param {string[][]} options @param {string | null} [chosen] */
  const list = (options, chosen) =>
    options.map(([value, text]) => h("option", { value, selected: value === chosen }, text));
  /** @param {string} all @param {string[][]} options @param {string | null} [chosen] */
  const choice = (all, options, chosen) => h("select", {}, ...list([["", all], ...options], chosen));
  const people = [...door.subjects.keys()].map((id) => [id, door.name(id)]);
  const subject = choice("Everyone", people, query.get("subject"));
  const verdict = choice("Any", Object.entries(VERDICTS));
  const [since, until] = [h("input", { type: "date" }), h("input", { type: "date" })];
  const fields = [field("Person", subject), field("Verdict", verdict), field("From", since), field("To", until)];
  const asked = query.get("door");
  const place = choice("Every door", asked ? [[asked, asked]] : [], asked);
  if (door.status.site) {
    fields.unshift(field("Door", place));
    call("doors", { signal }).then((/** @type {SiteDoor[]} */ doors) =>
      place.append(...list(doors.flatMap(({ name }) => (name === asked ? [] : [[name, name]])))),
    );
  }
  const chosen = () => {
    const all = {
      door: place.value,
      subject: subject.value,
      verdict: verdict.value,
      since: startOfDay(since),
      until: startOfDay(until, 1),
    };
    return new URLSearchParams(Object.entries(all).flatMap(([name, value]) => (value ? [[name, value]] : [])));
  };
  return { element: h("div", { class: "filters" }, ...fields), chosen };
}

/** @param {Visit} visit */
export function passagesPage(visit) {
  const { door, signal } = visit;
  const filter = filters(visit);
  const list = passageList(door, "No passages match.");
  const footer = h("div", { class: "footer" });
  /** @type {Passage[]} */
  let loaded = [];
  let latestLoad = 0;

  /** @param {Passage[]} kept the passages to keep, of which the page that is loaded follows the last */
  const load = async (kept) => {
    const [query, turn, last] = [filter.chosen(), ++latestLoad, kept.at(-1)];
    /** @type {Passage[]} */
    const page = await call(`passages?limit=${PAGE}&${query}${last ? `&before=${last.id}` : ""}`, { signal });
    if (turn === latestLoad) {
      loaded = [...kept, ...page];
      list.show(loaded);
      showFooter(page.length === PAGE);
    }
  };
  const days = door.status.retention_days;
  const kept = days > 0 ? `Passages are kept for ${count(days, "day")}.` : "This door keeps no passages.";
  /** @type {(hasMore: boolean) => void} */
  const showFooter = onChange((hasMore) => {
    fill(footer, hasMore && button("", () => load(loaded), "Show older"), h("small", {}, kept));
  });

  filter.element.addEventListener("change", () => load([]));
  // New passages appear once they are in the log, unless the reader has gone on to older ones.
  const follow = () => setTimeout(() => loaded.length <= PAGE && load([]), 300);
  door.addEventListener("passages", follow, { signal });
  if (door.status.site) {
    // Other doors' passages come with no event.
    repeat(signal, 3000, async () => loaded.length <= PAGE && load([]));
  } else {
    load([]);
  }
  const exporter = button("", () => download(filter.chosen()), icon("download"), "Export CSV");
  return [heading("Passages", exporter), filter.element, h("div", { class: "card flush" }, list.element), footer];
}
