// How the API's values are put to people.

/** @import { Passage, Status } from "./api.js" */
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
export function outcome(door, { verdict, subject, admit, alerts }) {
  const unnamed = verdict === "identified" ? "Erased person" : VERDICTS[verdict];
  const who = subject === null ? unnamed : door.name(subject);
  if (admit) {
    return { who, tone: alerts.length > 0 ? "warn" : "good" };
  }
  /** @type {Record<Passage["verdict"], Tone>} */
  const tones = { identified: "warn", unknown: "bad", ambiguous: "warn", not_acquired: "plain" };
  return { who, tone: tones[verdict] };
}

/** What is wrong between this door and its site. @param {Status} status */
export function siteTroubles({ site }) {
  return [
    site && !site.stale_at && "this door is stale, and admits no one until it has caught up with its site",
    site?.stale_at && site.fault && `this door is out of contact, and stops admitting at ${moment(site.stale_at)}`,
    site?.fault,
    site && site.bad_rows > 0 && `the site's database has had ${count(site.bad_rows, "forged or damaged row")}`,
  ].flatMap((trouble) => trouble || []);
}

/**
 * The sensor's state in a word or two, unless something worse stands in for it.
 * @param {Door} door
 * @returns {[Tone, string]}
 */
export function sensorState({ reachable, status }) {
  if (!reachable) {
    return ["bad", "Daemon unreachable"];
  }
  if (status.site && !status.site.stale_at) {
    return ["bad", "Stale: admits no one"];
  }
  if (status.state !== "streaming") {
    return status.state === "lost" ? ["bad", "Sensor lost"] : ["plain", "Starting"];
  }
  return status.floor ? ["good", status.live ? "Watching" : "Replaying"] : ["warn", "No floor in view"];
}
