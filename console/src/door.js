// What every page shares: the door's status, its people and its latest passages, kept up to date.

/** @import { Passage, Status, Subject } from "./api.js" */
import { call, followEvents, repeat } from "./api.js";

const RECENT = 20;

/** @typedef {"status" | "subjects" | "passages"} Topic */

export class Door extends EventTarget {
  /** Whether the daemon answered when last asked. */
  reachable = true;
  /** @type {Map<string, Subject>} */
  subjects = new Map();
  /** Newest first. @type {Passage[]} */
  passages = [];

  /** @param {Status} status */
  constructor(status) {
    super();
    this.status = status;
  }

  /** Reads the door's state, and follows it for as long as the page is open. */
  static async connect() {
    const door = new Door(await call("status"));
    await door.refresh();
    const { signal } = new AbortController();
    const lost = () => {
      door.reachable = false;
      door.#tell("status");
    };
    repeat(signal, 1000, () => door.#readStatus(), lost);
    repeat(signal, 10_000, () => door.refresh());
    followEvents(signal, (event) => door.#take(event));
    return door;
  }

  get mayOperate() {
    return this.status.role === "operator";
  }

  /** What to call someone. @param {string} id */
  name(id) {
    return this.subjects.get(id)?.name ?? id;
  }

  /**
   * Calls `draw` now, and after each change until the signal fires.
   * @param {Topic} topic
   * @param {AbortSignal | undefined} signal
   * @param {() => void} draw
   */
  watch(topic, signal, draw) {
    this.addEventListener(topic, draw, { signal });
    draw();
  }

  /** Reads the people and the log again, as after a change to them. */
  async refresh() {
    /** @type {[Subject[], Passage[]]} */
    const [subjects, logged] = await Promise.all([call("subjects"), call(`passages?here=true&limit=${RECENT}`)]);
    this.subjects = new Map(subjects.map((subject) => [subject.id, subject]));
    // The stream runs a little ahead of the log, which may also be switched off.
    const isAhead = (/** @type {Passage} */ { id, subject }) =>
      id > (logged[0]?.id ?? "") && (subject === null || this.subjects.has(subject));
    this.passages = [...this.passages.filter(isAhead), ...logged];
    this.#tell("subjects");
    this.#tell("passages");
  }

  async #readStatus() {
    const enrolled = this.status.subjects;
    this.status = await call("status", { signal: AbortSignal.timeout(15_000) });
    this.reachable = true;
    this.#tell("status");
    if (this.status.subjects !== enrolled) {
      await this.refresh();
    }
  }

  /** @param {{event: string}} event */
  #take(event) {
    if (event.event === "passage") {
      const passage = /** @type {Passage & {event: string}} */ (event);
      this.passages = [passage, ...this.passages.filter(({ id }) => id !== passage.id)].slice(0, RECENT);
      this.#tell("passages");
    } else if (event.event === "alert") {
      // The alert joins its passage in the log.
      setTimeout(() => this.refresh(), 500);
    }
  }

  /** @param {Topic} topic */
  #tell(topic) {
    this.dispatchEvent(new Event(topic));
  }
}

/** What a page is given. The signal fires when it is left. */
/** @typedef {{door: Door, signal: AbortSignal, query: URLSearchParams}} Visit */
