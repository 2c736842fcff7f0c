// Building the page. Text only ever becomes text nodes and attribute values, never markup.

import { sentence } from "./words.js";

/** @typedef {Node | string | false | null | undefined} Child */
/** @typedef {Record<string, string | number | boolean | null | undefined | ((event: Event) => unknown)>} Attributes */
/** @typedef {"good" | "warn" | "bad" | "plain"} Tone */

/**
 * Replaces an element's children, leaving out those that are absent.
 * @param {Element} element
 * @param {...Child} children
 */
export function fill(element, ...children) {
  element.replaceChildren(...children.flatMap((child) => child || []));
}

/**
 * An attribute whose value is a function is a listener for the event of that name.
 * @template {Element} E
 * @param {E} element
 * @param {Attributes} attributes
 * @param {Child[]} children
 */
function build(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") {
      element.addEventListener(name, value);
    } else if (value !== false && value !== null && value !== undefined) {
      element.setAttribute(name, value === true ? "" : String(value));
    }
  }
  fill(element, ...children);
  return element;
}

/**
 * @template {keyof HTMLElementTagNameMap} K
 * @param {K} tag
 * @param {Attributes} attributes
 * @param {...Child} children
 */
export function h(tag, attributes = {}, ...children) {
  return build(document.createElement(tag), attributes, children);
}

/**
 * @param {keyof SVGElementTagNameMap} tag
 * @param {Attributes} attributes
 * @param {...Child} children
 */
export function svg(tag, attributes = {}, ...children) {
  return build(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

/** @param {string} name */
export function icon(name) {
  const shape = svg("use", { href: `console/icons.svg#${name}` });
  return svg("svg", { class: "icon", viewBox: "0 0 24 24", "aria-hidden": "true" }, shape);
}

/** @param {Tone} tone @param {string} text */
export function pill(tone, text) {
  return h("span", { class: `pill ${tone}` }, text);
}

/** A round sign, whose shape says what its colour does. @param {Tone} tone */
export function sign(tone) {
  return h("span", { class: `sign ${tone}` }, icon(tone));
}

/** @param {Tone} tone @param {...Child} words */
export function notice(tone, ...words) {
  return h("p", { class: `notice ${tone}` }, ...words);
}

/** @param {...Child} words */
export function empty(...words) {
  return h("p", { class: "empty" }, ...words);
}

/** @param {string} title @param {...Child} actions */
export function heading(title, ...actions) {
  return h("header", { class: "heading" }, h("h1", { tabindex: -1 }, title), h("div", { class: "row" }, ...actions));
}

/** @param {string} title @param {...Child} content */
export function card(title, ...content) {
  return h("section", { class: "card" }, h("h2", {}, title), ...content);
}

/** Names and values, leaving out those with no value. @param {Record<string, Child>} entries */
export function facts(entries) {
  const known = Object.entries(entries).filter(([, value]) => value);
  return h("dl", { class: "facts" }, ...known.flatMap(([name, value]) => [h("dt", {}, name), h("dd", {}, value)]));
}

/** @param {string} label @param {HTMLElement} control @param {string} [hint] */
export function field(label, control, hint) {
  return h("label", { class: "field" }, h("span", {}, label), control, hint && h("small", {}, hint));
}

/** Shows a message for a few seconds. @param {Tone} tone @param {string} text */
export function toast(tone, text) {
  const message = notice(tone, text);
  document.querySelector(".toasts")?.append(message);
  setTimeout(() => message.remove(), 8000);
}

/**
 * A listener that ignores further events until its work is done. The control stays enabled, and so keeps the focus.
 * @param {() => Promise<unknown>} work
 * @returns {(event: Event) => Promise<void>}
 */
export function action(work) {
  return async (event) => {
    event.preventDefault();
    const control = event.currentTarget;
    if (control instanceof Element && control.ariaBusy !== "true") {
      control.ariaBusy = "true";
      await work().finally(() => control.removeAttribute("aria-busy"));
    }
  };
}

/** @param {string} kind @param {() => Promise<unknown>} work @param {...Child} label */
export function button(kind, work, ...label) {
  return h("button", { type: "button", class: `button ${kind}`, click: action(work) }, ...label);
}

/**
 * Asks before doing something. If that fails, the dialogue stays open and says why.
 * @param {string} title
 * @param {Node[]} content
 * @param {[string, string]} verb the kind and label of the button
 * @param {() => Promise<unknown>} work
 */
export async function ask(title, content, [kind, label], work) {
  const trouble = h("div", { role: "alert" });
  const submit = action(() =>
    work().then(
      () => dialog.close(),
      (error) => fill(trouble, notice("bad", sentence(error.message))),
    ),
  );
  const cancel = button("", async () => dialog.close(), "Cancel");
  const buttons = h("div", { class: "row end" }, cancel, h("button", { class: `button ${kind}` }, label));
  const form = h("form", { class: "stack", submit }, h("h2", {}, title), ...content, trouble, buttons);
  /** @type {HTMLDialogElement} */
  const dialog = h("dialog", { class: "card", "aria-label": title, close: () => dialog.remove() }, form);
  document.querySelector("main")?.append(dialog);
  dialog.showModal();
}

/**
 * Wraps `draw` so that it runs only for a new value, since redrawing takes away the focus and any selection.
 * @template T
 * @param {(value: T) => void} draw
 * @returns {(value: T) => void}
 */
export function onChange(draw) {
  let shown = "";
  return (value) => {
    const json = JSON.stringify(value);
    if (json !== shown) {
      shown = json;
      draw(value);
    }
  };
}
