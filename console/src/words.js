// How the API's values are put to people.

/** @import { DoorProblem, Passage } from "./api.js" */
/** @import { Tone } from "./dom.js" */
/** @import { Door } from "./door.js" */

export const VERDICTS = {
  identified: "Identified",
  unknown: "Unknown",
  ambiguous: "Ambiguous",
  not_acquired: "Not measured",
};

/** @param {string} text */
export function capital(text) {
  return text.charAt(0).toUpperCase() + text.slice(1);
}

/** One of the daemon's messages as a sentence. @param {string} text */
export function sentence(text) {
  return `${capital(text)}.`;
}

/** @param {number} number @param {string} noun */
export function count(number, noun) {
  return `${number.toLocaleString()} ${noun}${number === 1 ? "" : "s"}`;
}

/** @param {number | null} value @param {string} unit */
export function measure(value, unit) {
  return value === null ? null : `${value.toFixed(2)} ${unit}`;
}

/** The time of day, with the date unless it is today. @param {string} time */
export function moment(time) {
  const date = new Date(time);
  const isToday = date.toDateString() === new Date().toDateString();
  return date.toLocaleString(
    undefined,
    isToday ? { timeStyle: "medium" } : { dateStyle: "medium", timeStyle: "short" },
  );
}

/** @param {string} time */
export function day(time) {
  return new Date(time).toLocaleDateString(undefined, { dateStyle: "medium" });
}

/** The start of the day in a date field, by this browser's clock. @param {HTMLInputElement} input */
export function startOfDay(input, daysLater = 0) {
  const date = new Date(`${input.value}T00:00`);
  date.setDate(date.getDate() + daysLater);
  return input.value ? date.toISOString() : null;
}

/**
 * Who a passage was, and how it went.
 * @param {Door} door
 * @param {Passage} passage
 * @returns {{who: string, tone: Tone}}
 */
export function outcome(door, { verdict, subject, admit, alerts, missed_by = [] }) {
  const unnamed = verdict === "identified" ? "Erased person" : VERDICTS[verdict];
  const who = subject === null ? unnamed : door.name(subject);
  if (admit) {
    return { who, tone: alerts.length + missed_by.length > 0 ? "warn" : "good" };
  }
  /** @type {Record<Passage["verdict"], Tone>} */
  const tones = { identified: "warn", unknown: "bad", ambiguous: "warn", not_acquired: "plain" };
  return { who, tone: tones[verdict] };
}

/** The daemon's words for a problem, as a notice's tone and text. @param {DoorProblem} problem @returns {[Tone, string]} */
export function trouble({ failure, detail, remedy }) {
  return [failure ? "bad" : "warn", `${sentence(detail)} ${sentence(remedy)}`];
}

/** Each kind of failure in a word or two. @type {Record<string, string>} */
const FAILURES = {
  sensor_lost: "Sensor lost",
  stale: "Stale: admits no one",
  sensor_blind: "Sensor blind",
  no_floor: "No floor in view",
  lane_hidden: "Lane hidden",
  low_frame_rate: "Too few frames",
  admit_output_failing: "Output failing",
  store_fault: "Store failing",
  no_one_admitted: "Admits no one",
  date_unknown: "Date wrong",
};

/**
 * The door's state in a word or two.
 * @param {Door} door
 * @returns {[Tone, string]}
 */
export function doorState({ reachable, status }) {
  if (!reachable) {
    return ["bad", "Daemon unreachable"];
  }
  const failure = status.problems.find(({ failure }) => failure);
  if (failure) {
    return ["bad", FAILURES[failure.kind] ?? "Failing"];
  }
  return status.state === "streaming" ? ["good", status.live ? "Watching" : "Replaying"] : ["plain", "Starting"];
}
