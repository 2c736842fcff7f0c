// The daemon's API, as the console calls it.

/**
 * @typedef {object} Passage
 * @property {string} id
 * @property {string} time
 * @property {string} door
 * @property {"identified" | "unknown" | "ambiguous" | "not_acquired"} verdict
 * @property {string | null} subject
 * @property {string | null} claimed
 * @property {boolean} live
 * @property {boolean} admit
 * @property {string[]} [missed_by]
 * @property {string[]} alerts
 * @property {string | null} explanation
 * @property {{subject: string, score: number}[]} candidates
 * @property {number | null} cycles
 * @property {number | null} cycle_s
 * @property {number | null} speed_m_s
 * @property {number | null} height_m
 */

/**
 * @typedef {object} Subject
 * @property {string} id
 * @property {string | null} name
 * @property {"active" | "disabled" | "expired" | "retired"} standing
 * @property {{kind: "config" | "live" | "door", path?: string, name?: string}} origin
 * @property {string} enrolled
 * @property {string | null} expires
 * @property {string | null} consent
 * @property {{uid: string, enrolled: string, recording: string | null, learnt: boolean}[]} walks
 * @property {{grade: "good" | "fair" | "weak", advice: string[]}} quality
 */

/**
 * @typedef {object} Output
 * @property {string} name
 * @property {string} kind
 * @property {"off" | "untried" | "working" | "failing"} state
 * @property {string | null} fault
 * @property {number} delivered
 * @property {number} pending
 * @property {number} lost
 */

/**
 * @typedef {object} Site
 * @property {boolean} connected
 * @property {string | null} fault
 * @property {string | null} stale_at
 * @property {number} bad_rows
 */

/**
 * @typedef {object} SiteDoor
 * @property {string} name
 * @property {boolean} here
 * @property {"in_contact" | "behind" | "out_of_contact" | "stale" | "unknown"} state
 * @property {Status["state"] | null} sensor
 * @property {string} version
 * @property {string | null} last_contact
 */

/** @typedef {{kind: string, failure: boolean, detail: string, remedy: string}} DoorProblem */

/**
 * @typedef {object} Status
 * @property {string} door
 * @property {string} version
 * @property {"operator" | "read-only"} role
 * @property {boolean} live
 * @property {string} started
 * @property {"starting" | "streaming" | "lost"} state
 * @property {string} summary
 * @property {{serial: string | null, motor_fault: string | null} | null} sensor
 * @property {{height_m: number, pitch_deg: number, roll_deg: number} | null} floor
 * @property {number} frames_per_s
 * @property {number} frames
 * @property {number} dropped_frames
 * @property {number} sensor_losses
 * @property {number} subjects
 * @property {number} passages
 * @property {DoorProblem[]} problems
 * @property {Output[]} outputs
 * @property {Site | null} site
 * @property {"approach" | "in-place"} walk
 * @property {{near_m: number, far_m: number}} lane
 * @property {{method: string, max_stranger_rate: number}} recognition
 * @property {{required: boolean}} badge
 * @property {number} retention_days
 */

/**
 * @typedef {object} Enrolment
 * @property {string} id
 * @property {"walking" | "ready" | "saved" | "stopped"} stage
 * @property {string} [reason]
 * @property {number} accepted
 * @property {number} least
 * @property {number} wanted
 * @property {{refusal: string | null}[]} attempts
 */

/** @typedef {[number, number]} Pixel */
/** @typedef {{range_m: number, motion: string, corners: [Pixel, Pixel], passage: string | null}} Figure */
/**
 * @typedef {object} View
 * @property {number} width
 * @property {number} height
 * @property {string} png
 * @property {Pixel[]} lane
 * @property {{range_m: number, ends: [Pixel, Pixel]}[]} marks
 * @property {Figure[]} people
 */

const SESSION = "gaitd-session";

/** A refusal, in the daemon's words. */
export class ApiError extends Error {
  /** @param {number} status @param {string} detail */
  constructor(status, detail) {
    super(detail);
    this.status = status;
  }
}

/** @typedef {{method?: string, body?: unknown, signal?: AbortSignal, secret?: string}} Options */

/** @param {string} path @param {Options} options */
export async function request(path, { method = "GET", body, signal, secret } = {}) {
  const response = await fetch(`api/v1/${path}`, {
    method,
    signal,
    headers: { authorization: `Bearer ${secret ?? localStorage.getItem(SESSION)}`, "content-type": "application/json" },
    body: JSON.stringify(body),
  });
  if (response.status === 401 && !secret) {
    forgetSession();
  }
  if (!response.ok) {
    throw new ApiError(response.status, (await response.json()).detail);
  }
  return response;
}

/**
 * @template T
 * @param {string} path
 * @param {Options} [options]
 * @returns {Promise<T>} the answer, which is null if there is no content
 */
export async function call(path, options) {
  return JSON.parse((await (await request(path, options)).text()) || "null");
}

/** @param {string} id */
export function subjectPath(id) {
  return `subjects/${encodeURIComponent(id)}`;
}

export function hasSession() {
  return localStorage.getItem(SESSION) !== null;
}

/** Trades a token or a link's secret for a session, which is all that the browser keeps. @param {string} secret */
export async function signIn(secret) {
  /** @type {{secret: string, role: string}} */
  const session = await call("session", { method: "POST", secret: encodeURIComponent(secret) });
  if (session.role === "badge") {
    throw new ApiError(403, "the badge token only makes claims");
  }
  localStorage.setItem(SESSION, session.secret);
}

export function signOut() {
  return request("session", { method: "DELETE" }).finally(forgetSession);
}

/** Loading afresh leaves nothing of the session on the screen or in memory. */
function forgetSession() {
  localStorage.removeItem(SESSION);
  location.reload();
}

/**
 * Runs `work` again and again until the signal fires, resting while the tab is hidden and after a failure.
 * @param {AbortSignal} signal
 * @param {number} pauseMs
 * @param {() => Promise<unknown>} work
 * @param {() => void} [failed]
 */
export async function repeat(signal, pauseMs, work, failed) {
  while (!signal.aborted) {
    let restMs = pauseMs;
    try {
      await work();
    } catch {
      failed?.();
      restMs = Math.max(pauseMs, 1000);
    }
    await new Promise((wake) => setTimeout(wake, restMs));
    while (document.hidden) {
      await new Promise((wake) => document.addEventListener("visibilitychange", wake, { once: true }));
    }
  }
}

/**
 * Reads the event stream, resuming it whenever it breaks. EventSource would do this, but cannot send a token.
 * @param {AbortSignal} signal
 * @param {(event: {event: string}) => void} deliver
 */
export function followEvents(signal, deliver) {
  let after = "";
  repeat(signal, 1000, async () => {
    const { body } = await request(`events?explain=true&after=${after}`, { signal });
    const reader = body?.pipeThrough(new TextDecoderStream()).getReader();
    let unread = "";
    for (let piece = await reader?.read(); piece?.value; piece = await reader?.read()) {
      const messages = (unread + piece.value).split("\n\n");
      unread = messages.pop() ?? "";
      for (const message of messages) {
        after = /^id: (.*)$/m.exec(message)?.[1] ?? after;
        const data = /^data: ([^\n]*)/m.exec(message)?.[1];
        if (data) {
          deliver(JSON.parse(data));
        }
      }
    }
  });
}
