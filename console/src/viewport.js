// The depth image, with the lane and the people drawn over it.

/** @import { Figure, View } from "./api.js" */
/** @import { Door, Visit } from "./door.js" */
import { call, repeat } from "./api.js";
import { fill, h, svg } from "./dom.js";
import { capital, outcome, sentence } from "./words.js";

/** @param {Visit} visit @param {{verdicts: boolean}} options whether people's boxes take their verdicts */
export function viewport({ door, signal }, { verdicts }) {
  const image = h("img", { alt: "What the depth sensor sees", hidden: true });
  const overlay = svg("svg", { "aria-hidden": "true" });
  const labels = h("div", { class: "labels", "aria-hidden": "true" });
  const message = h("p", { class: "message" });
  const stage = h("div", { class: "stage" }, image, overlay, labels);
  const keys = ["floor", "lane", "person"].map((key) => h("span", { class: `key-${key}` }, capital(key)));

  /** @param {string} why */
  const blank = (why) => {
    image.hidden = true;
    fill(overlay);
    fill(labels);
    fill(message, why);
  };
  const showNext = async () => {
    /** @type {View | null} */
    const view = await call("view", { signal });
    if (!view) {
      return blank(sentence(door.status.summary));
    }
    image.src = `data:image/png;base64,${view.png}`;
    await image.decode();
    image.hidden = false;
    stage.style.aspectRatio = `${view.width} / ${view.height}`;
    overlay.setAttribute("viewBox", `0 0 ${view.width} ${view.height}`);
    fill(message);
    fill(overlay, ...lane(view));
    fill(labels, ...view.people.map((figure) => box(door, view, verdicts ? figure : { ...figure, passage: null })));
  };
  if (door.mayOperate) {
    repeat(signal, 0, showNext, () => blank("The daemon does not answer. Trying again."));
  } else {
    blank("Only an operator may see the depth image.");
  }

  return h("div", { class: "viewport" }, stage, message, h("div", { class: "legend" }, ...keys));
}

/** @param {View} view */
function lane({ lane: corners, marks, width }) {
  const mark = (/** @type {View["marks"][number]} */ { range_m, ends: [[x1, y1], [x2, y2]] }) => {
    // A lane is often wider than the view, so the figure goes where its line enters the picture.
    const x = Math.max(x1, 0) + width / 60;
    const y = y1 + ((y2 - y1) * (x - x1)) / (x2 - x1) - width / 160;
    return [svg("line", { x1, y1, x2, y2 }), svg("text", { x, y, "font-size": width / 64 }, `${range_m} m`)];
  };
  return [svg("polygon", { points: corners.join(" ") }), ...marks.flatMap(mark)];
}

/** @param {Door} door @param {View} view @param {Figure} figure */
function box(door, { width, height }, figure) {
  const passage = door.passages.find(({ id }) => id === figure.passage);
  const { who, tone } = passage ? outcome(door, passage) : { who: capital(figure.motion), tone: "plain" };
  const label = h("span", {}, h("strong", {}, who), ` ${figure.range_m.toFixed(1)} m`);
  const element = h("div", { class: `figure ${tone}` }, label);
  const [[left, top], [right, bottom]] = figure.corners;
  const insets = [top / height, 1 - right / width, 1 - bottom / height, left / width];
  element.style.inset = insets.map((share) => `${100 * Math.max(share, 0)}%`).join(" ");
  element.classList.toggle("high", top < height / 12);
  return element;
}
