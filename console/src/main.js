// Signing in, the frame around the pages, and moving between them.

/** @import { Child } from "./dom.js" */
/** @import { Visit } from "./door.js" */
import { ApiError, hasSession, signIn, signOut } from "./api.js";
import { action, button, field, fill, h, icon, notice, onChange, pill, toast } from "./dom.js";
import { Door } from "./door.js";
import { doorsPage } from "./doors.js";
import { enrolPage } from "./enrol.js";
import { healthPage } from "./health.js";
import { livePage } from "./live.js";
import { passagesPage } from "./passages.js";
import { peoplePage } from "./people.js";
import { personPage } from "./person.js";
import { capital, doorState, sentence } from "./words.js";

/** @type {Map<string, (visit: Visit) => Child[]>} */
const PAGES = new Map([
  ["live", livePage],
  ["passages", passagesPage],
  ["people", peoplePage],
  ["person", personPage],
  ["enrol", enrolPage],
  ["doors", doorsPage],
  ["health", healthPage],
]);
const LOGIN = "#login=";

function logo() {
  return h("img", { class: "logo", src: "console/logo.svg", alt: "" });
}

/** @param {unknown} error */
function explain(error) {
  return error instanceof ApiError ? sentence(error.message) : "The daemon does not answer.";
}

/** @param {string} [problem] */
function showSignIn(problem) {
  const token = h("input", { type: "password", required: true, autocomplete: "current-password" });
  const trouble = h("div", { role: "alert" }, problem && notice("bad", problem));
  const refused = (/** @type {ApiError} */ error) =>
    fill(trouble, notice("bad", error.status === 401 ? "That is not a token of this door." : explain(error)));
  const form = h(
    "form",
    { class: "card", submit: action(() => signIn(token.value.trim()).then(showConsole, refused)) },
    h("div", { class: "brand" }, logo(), h("h1", {}, "gaitd")),
    h("p", {}, "Run ", h("code", {}, "gaitd console"), " on the door's computer and open the link, or paste a token."),
    field("Token", token),
    trouble,
    h("button", { class: "button primary" }, "Sign in"),
  );
  fill(document.body, h("main", { class: "sign-in" }, form));
  token.focus();
}

/** @param {Door} door @param {HTMLElement[]} links */
function sidebar(door, links) {
  const [name, state] = [h("small"), h("div", { role: "status" })];
  /** @type {(shown: ReturnType<typeof doorState>) => void} */
  const showState = onChange((shown) => fill(state, pill(...shown)));
  door.watch("status", undefined, () => {
    name.textContent = door.status.door;
    showState(doorState(door));
  });
  return h(
    "header",
    { class: "sidebar" },
    h("div", { class: "brand" }, logo(), h("span", { class: "words" }, h("strong", {}, "gaitd"), name)),
    h("nav", { "aria-label": "Pages" }, ...links),
    state,
    button("quiet", signOut, icon("leave"), h("span", {}, "Sign out")),
  );
}

async function showConsole() {
  const door = await Door.connect();
  const optional = [...(door.mayOperate ? ["enrol"] : []), ...(door.status.site ? ["doors"] : [])];
  const tabs = ["live", "passages", "people", ...optional, "health"];
  const links = tabs.map((tab) => h("a", { href: `#/${tab}` }, icon(tab), capital(tab)));
  const main = h("main");
  fill(document.body, sidebar(door, links), main, h("div", { class: "toasts", role: "status" }));

  let leave = new AbortController();
  const showPage = () => {
    leave.abort();
    leave = new AbortController();
    const [asked = "", query] = location.hash.slice(2).split("?");
    const tab = asked === "person" ? "people" : asked;
    const [page, current] = tabs.includes(tab) ? [asked, tab] : ["live", "live"];
    for (const [place, link] of links.entries()) {
      link.ariaCurrent = tabs[place] === current ? "page" : null;
    }
    document.title = `${capital(current)} · ${door.status.door} · gaitd`;
    fill(main, ...(PAGES.get(page)?.({ door, signal: leave.signal, query: new URLSearchParams(query) }) ?? []));
  };
  showPage();
  addEventListener("hashchange", () => {
    showPage();
    main.querySelector("h1")?.focus();
  });
}

async function start() {
  let problem;
  if (location.hash.startsWith(LOGIN)) {
    const secret = location.hash.slice(LOGIN.length);
    history.replaceState(null, "", "#/live");
    problem = await signIn(secret).catch(() => "This link has been used or has expired. Ask for a new one.");
  }
  if (hasSession()) {
    await showConsole().catch((error) => showSignIn(explain(error)));
  } else {
    showSignIn(problem || undefined);
  }
}

// Whatever a page does not handle itself is shown, except that leaving a page cancels its requests.
addEventListener("unhandledrejection", (event) =>
  event.reason.name === "AbortError" ? event.preventDefault() : toast("bad", explain(event.reason)),
);
addEventListener("hashchange", () => location.hash.startsWith(LOGIN) && location.reload());
start();
