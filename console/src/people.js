// Everyone who is enrolled.

/** @import { Subject } from "./api.js" */
/** @import { Tone } from "./dom.js" */
/** @import { Visit } from "./door.js" */
import { request, subjectPath } from "./api.js";
import { empty, fill, h, heading, icon, onChange, pill } from "./dom.js";
import { capital, count } from "./words.js";

/** @type {Record<Subject["standing"] | Subject["quality"]["grade"], Tone>} */
const TONES = {
  active: "good",
  disabled: "plain",
  expired: "warn",
  retired: "bad",
  good: "good",
  fair: "warn",
  weak: "bad",
};

/** @param {string} id */
export function personLink(id) {
  return `#/person?${new URLSearchParams({ id })}`;
}

/** A subject's standing, and the quality of their enrolment. @param {Subject} subject */
export function pills({ standing, quality: { grade } }) {
  return h(
    "div",
    { class: "row" },
    pill(TONES[standing], capital(standing)),
    pill(TONES[grade], `${capital(grade)} enrolment`),
  );
}

/**
 * A walk's Gait Energy Volume, which is fetched once it scrolls into view. Only operators may see it.
 * @param {Visit} visit
 * @param {string} id
 * @param {string | undefined} walk
 */
export function gev({ door, signal }, id, walk) {
  const frame = h("div", { class: "gev" }, icon("people"));
  const observer = new IntersectionObserver(async (entries) => {
    if (entries.some((entry) => entry.isIntersecting)) {
      observer.disconnect();
      const response = await request(`${subjectPath(id)}/walks/${walk}/gev.png`, { signal });
      const src = URL.createObjectURL(await response.blob());
      const alt = "Gait Energy Volume, from the front and the side";
      fill(frame, h("img", { src, alt, load: () => URL.revokeObjectURL(src) }));
    }
  });
  if (door.mayOperate && walk) {
    observer.observe(frame);
  }
  return frame;
}

/** @param {Visit} visit @param {Subject} subject */
function tile(visit, subject) {
  const { id, name, walks } = subject;
  const about = [name && name !== id && id, count(walks.length, "walk")].filter(Boolean).join(" · ");
  const words = h("div", { class: "words" }, h("strong", {}, name ?? id), h("small", {}, about), pills(subject));
  return h("a", { class: "card person", href: personLink(id) }, gev(visit, id, walks.at(-1)?.uid), words);
}

/** @param {Visit} visit */
export function peoplePage(visit) {
  const { door, signal } = visit;
  const grid = h("div", { class: "people" });
  const search = h("input", { type: "search", placeholder: "Search", "aria-label": "Search by name or id" });
  /** @type {{text: string, element: HTMLElement}[]} */
  let tiles = [];
  const narrow = () => {
    const found = tiles.filter(({ text }) => text.includes(search.value.trim().toLowerCase()));
    const none = found.length === 0 && empty(tiles.length > 0 ? "No one matches." : "No one is enrolled.");
    fill(grid, none, ...found.map(({ element }) => element));
  };
  /** @type {(subjects: Subject[]) => void} */
  const show = onChange((subjects) => {
    tiles = subjects.map((subject) => ({
      text: `${subject.id}\n${subject.name ?? ""}`.toLowerCase(),
      element: tile(visit, subject),
    }));
    narrow();
  });
  search.addEventListener("input", narrow);
  door.watch("subjects", signal, () => show([...door.subjects.values()]));
  door.refresh();
  const enrol = door.mayOperate && h("a", { class: "button primary", href: "#/enrol" }, icon("enrol"), "Enrol someone");
  return [heading("People", search, enrol), grid];
}
