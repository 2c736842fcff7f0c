// How the sensor, recognition and the outputs are doing, and what has been changed.

/** @import { Output } from "./api.js" */
/** @import { Tone } from "./dom.js" */
/** @import { Door, Visit } from "./door.js" */
import { call } from "./api.js";
import { card, empty, facts, fill, h, heading, notice, onChange, pill } from "./dom.js";
import { capital, count, doorState, measure, moment, sentence, trouble } from "./words.js";

/** What needs someone's attention. @param {Door} door @returns {[Tone, string][]} */
function troubles({ status, subjects }) {
  const found = status.problems.map(trouble);
  const retired = [...subjects.values()].filter(({ standing }) => standing === "retired").length;
  if (retired > 0) {
    found.push(["warn", sentence(`${count(retired, "retired subject")} can be erased`)]);
  }
  return found;
}

/** @param {Door} door */
function sensorCard(door) {
  const { live, sensor, floor, frames, frames_per_s, dropped_frames, sensor_losses } = door.status;
  return card(
    "Sensor",
    facts({
      State: capital(door.status.state),
      Source: live ? "Kinect" : "A replay, which opens no door",
      Serial: sensor?.serial,
      Rate: `${frames_per_s.toFixed(1)} frames a second`,
      Frames: `${frames.toLocaleString()} used, ${dropped_frames.toLocaleString()} dropped`,
      Outages: sensor_losses.toLocaleString(),
      Height: floor && measure(floor.height_m, "m above the floor"),
      Angle: floor && `${floor.pitch_deg.toFixed(1)}° down, ${floor.roll_deg.toFixed(1)}° roll`,
    }),
  );
}

/** @param {Door} door */
function doorCard(door) {
  const { badge, walk, lane, recognition, subjects, started, version } = door.status;
  return card(
    "Door",
    facts({
      State: pill(...doorState(door)),
      "Admits by": badge.required ? "Badge and gait" : "Gait",
      Walk: walk === "in-place" ? "In place" : `An approach, measured from ${lane.far_m} m to ${lane.near_m} m`,
      Method: recognition.method,
      Strangers: `Set to accept at most 1 in ${Math.round(1 / recognition.max_stranger_rate).toLocaleString()} passages`,
      Enrolled: subjects.toLocaleString(),
      Started: moment(started),
      Version: version,
    }),
  );
}

/** @param {Output[]} outputs */
function outputsCard(outputs) {
  /** @type {Record<Output["state"], Tone>} */
  const tones = { off: "plain", untried: "plain", working: "good", failing: "bad" };
  const line = (/** @type {Output} */ { name, state, delivered, pending, lost }) => {
    const counts = `${delivered} delivered, ${pending} waiting, ${lost} lost`;
    return [name, h("span", { class: "row" }, pill(tones[state], capital(state)), counts)];
  };
  const none = empty("No MQTT broker, webhook or command is configured.");
  return card("Outputs", outputs.length > 0 ? facts(Object.fromEntries(outputs.map(line))) : none);
}

/** @typedef {{threshold: number, stranger_rate: number | null, miss_rate: number | null}} Accuracy */

/** @param {Accuracy} accuracy */
function galleryCard({ threshold, stranger_rate, miss_rate }) {
  const percent = (/** @type {number | null} */ share) =>
    share === null ? "Too few people to tell" : `${(100 * share).toFixed(1)}%`;
  return card(
    "Gallery",
    facts({
      "Strangers named": percent(stranger_rate),
      "Own walks missed": percent(miss_rate),
      Threshold: threshold.toFixed(1),
    }),
    h("small", {}, "Estimated from the enrolment walks alone. People are missed more often on other days."),
  );
}

/** @typedef {{time: string, actor: string, action: string, subject: string | null}} Change */

/** @param {Door} door @param {Change} change */
function changeLine(door, { time, actor, action, subject }) {
  const what = h("strong", {}, capital(action), subject !== null && `: ${door.name(subject)}`);
  const words = h(
    "span",
    { class: "words" },
    what,
    h("small", {}, `By ${{ api: "the console or API", site: "another door" }[actor] ?? actor}`),
  );
  return h("li", {}, words, h("time", { datetime: time }, moment(time)));
}

/** @param {Visit} visit */
export function healthPage({ door, signal }) {
  const [notices, cards, changes] = [
    h("div", { class: "stack", role: "status" }),
    h("div", { class: "cards" }),
    h("div"),
  ];
  /** @type {(found: [Tone, string][]) => void} */
  const showTroubles = onChange((found) => fill(notices, ...found.map(([tone, words]) => notice(tone, words))));
  /** @type {HTMLElement | null} */
  let gallery = null;
  const showStatus = () => {
    showTroubles(troubles(door));
    fill(cards, sensorCard(door), doorCard(door), gallery, outputsCard(door.status.outputs));
  };
  door.watch("status", signal, showStatus);
  door.watch("subjects", signal, async () => {
    gallery = galleryCard(await call("accuracy", { signal }));
    showStatus();
    /** @type {Change[]} */
    const trail = await call("audit?limit=20", { signal });
    const lines = trail.map((change) => changeLine(door, change));
    fill(changes, lines.length > 0 ? h("ol", { class: "lines" }, ...lines) : empty("Nothing has been changed."));
  });
  return [heading("Health"), notices, cards, card("Changes to the gallery", changes)];
}
