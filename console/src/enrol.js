// Guided enrolment: who it is, a few walks with a verdict on each, and saving them.

/** @import { Enrolment } from "./api.js" */
/** @import { Door, Visit } from "./door.js" */
import { ApiError, call, repeat } from "./api.js";
import { action, button, card, field, fill, h, heading, notice, onChange, sign, toast } from "./dom.js";
import { personLink } from "./people.js";
import { detailFields } from "./person.js";
import { viewport } from "./viewport.js";
import { count, sentence } from "./words.js";

/** An id to suggest for a name. @param {string} name */
function slug(name) {
  return (name.toLowerCase().match(/[\p{L}\p{M}\p{N}]+/gu) ?? []).join("-");
}

/** @param {Visit} visit @param {() => Promise<void>} started */
function form({ door, query }, started) {
  const known = door.subjects.get(query.get("id") ?? "");
  const details = detailFields();
  const id = h("input", {
    value: known?.id,
    required: true,
    maxlength: 200,
    autocomplete: "off",
    autocapitalize: "none",
  });
  const walks = h("input", { type: "number", value: known ? 2 : 4, min: known ? 1 : 2, max: 20, required: true });
  const readmit = h("input", { type: "checkbox" });
  const trouble = h("div", { class: "stack", role: "alert" });
  let suggested = "";
  details.name.addEventListener("input", () => {
    if (id.value === suggested) {
      suggested = slug(details.name.value);
      id.value = suggested;
    }
  });

  const start = async () => {
    const body = { id: id.value.trim(), walks: walks.valueAsNumber, readmit: readmit.checked };
    if (!known && door.subjects.has(body.id)) {
      return fill(trouble, notice("bad", "This id is taken. Choose another, or add walks from that person's page."));
    }
    try {
      await call("enrolment", { method: "POST", body: known ? body : { ...body, details: details.read() } });
      fill(trouble);
      await started();
    } catch (error) {
      if (!(error instanceof ApiError)) {
        throw error;
      }
      const again = h("label", { class: "row" }, readmit, "This id was erased. Enrol it afresh.");
      fill(trouble, error.message.includes("--readmit") ? again : notice("bad", sentence(error.message)));
    }
  };
  const [name, ...optional] = details.fields;
  const who = known ? [] : [name, field("Id", id, "What events and other systems call them."), ...optional];
  const submit = h("button", { class: "button primary" }, "Start walking");
  const fields = h("form", { class: "stack", submit: action(start) }, ...who, field("Walks", walks), trouble, submit);
  return card(known ? `More walks for ${door.name(known.id)}` : "Who is it?", fields);
}

/** @param {Door} door */
function instructions({ status: { walk, lane } }) {
  const how =
    walk === "in-place"
      ? "Have them walk in place, alone and facing the sensor, until there is a verdict. Then they step out of view."
      : `Have them start about ${lane.far_m} m away and walk right up to the door, alone and in their usual way.`;
  return `${how} Watch the lane: whoever walks up is taken.`;
}

/** @param {Door} door @param {Enrolment} enrolment @param {() => Promise<void>} changed */
function progress(door, { id, stage, accepted, least, wanted, attempts }, changed) {
  const save = async () => {
    await call("enrolment/save", { method: "POST" });
    await door.refresh();
    location.hash = personLink(id);
    toast("good", `Saved ${count(accepted, "walk")}. The door knows them now.`);
  };
  const cancel = () => call("enrolment", { method: "DELETE" }).then(changed);
  const attempt = (/** @type {Enrolment["attempts"][number]} */ { refusal }, /** @type {number} */ index) => {
    const verdict = h("small", {}, refusal ? sentence(`not used: ${refusal}`) : "Accepted.");
    return h(
      "li",
      {},
      sign(refusal ? "warn" : "good"),
      h("span", { class: "words" }, h("strong", {}, `Walk ${index + 1}`), verdict),
    );
  };
  const steps = Array.from({ length: wanted }, (_, step) => h("span", { class: step < accepted && "done" }));
  const isReady = stage === "ready";
  return card(
    `Enrolling ${door.name(id)}`,
    h("p", { class: "tally" }, `${accepted} of ${count(wanted, "walk")}`),
    h("div", { class: "steps" }, ...steps),
    h("p", {}, isReady ? "That is enough. Nothing is stored until you save." : instructions(door)),
    h("ol", { class: "lines" }, ...attempts.map(attempt)),
    h(
      "div",
      { class: "row end" },
      button("", cancel, "Cancel"),
      accepted >= least && button(isReady ? "primary" : "", save, isReady ? "Save" : "Save these"),
    ),
  );
}

/** @param {Visit} visit */
export function enrolPage(visit) {
  const { door, signal } = visit;
  const side = h("div", { class: "stack", tabindex: -1, "aria-live": "polite" });
  const check = async () => show(await call("enrolment", { signal }));
  const start = form(visit, check);
  let wasUnderWay = false;

  /** @type {(enrolment: Enrolment | null) => void} */
  const show = onChange((enrolment) => {
    const hadFocus = side.contains(document.activeElement);
    if (enrolment?.stage === "walking" || enrolment?.stage === "ready") {
      fill(side, progress(door, enrolment, check));
      wasUnderWay = true;
    } else if (wasUnderWay || !start.isConnected) {
      const why = wasUnderWay && enrolment?.reason;
      fill(side, why && notice("warn", sentence(`nothing was saved: ${why}`)), start);
      wasUnderWay = false;
    } else {
      return;
    }
    if (hadFocus) {
      side.focus({ preventScroll: true });
    }
  });
  repeat(signal, 400, check);
  return [heading("Enrol"), h("div", { class: "split" }, viewport(visit, { verdicts: false }), side)];
}
