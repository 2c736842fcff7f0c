// The first page: what the sensor sees, and who has just come.

/** @import { Visit } from "./door.js" */
import { empty, fill, h, heading, onChange } from "./dom.js";
import { passageList } from "./passages.js";
import { viewport } from "./viewport.js";

/** @param {Visit} visit */
export function livePage(visit) {
  const { door, signal } = visit;
  const recent = passageList(door, "No one has come yet. Walk towards the sensor.");
  recent.element.role = "log";
  door.watch("passages", signal, () => recent.show(door.passages));

  const tiles = h("dl", { class: "tiles" });
  /** @type {(figures: Record<string, string>) => void} */
  const showTiles = onChange((figures) => {
    const tile = (/** @type {string[]} */ [name, value]) => h("div", {}, h("dt", {}, name), h("dd", {}, value));
    fill(tiles, ...Object.entries(figures).map(tile));
  });
  door.watch("status", signal, () => {
    const { subjects, passages, frames_per_s, dropped_frames } = door.status;
    showTiles({
      Enrolled: subjects.toLocaleString(),
      "Passages since start": passages.toLocaleString(),
      "Frames a second": frames_per_s.toFixed(0),
      "Frames dropped": dropped_frames.toLocaleString(),
    });
  });

  const start = empty("No one is enrolled. ", h("a", { href: "#/enrol" }, "Enrol the first person"));
  door.watch("subjects", signal, () => start.toggleAttribute("hidden", door.subjects.size > 0 || !door.mayOperate));
  const title = h("header", {}, h("h2", {}, "Recent passages"), h("a", { href: "#/passages" }, "See all"));
  const side = h("section", { class: "card flush feed" }, title, start, recent.element);
  return [
    heading("Live"),
    h("div", { class: "split" }, h("div", { class: "stack" }, viewport(visit, { verdicts: true }), tiles), side),
  ];
}
