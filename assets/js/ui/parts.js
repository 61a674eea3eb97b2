// Small pieces that many views are made of.
import { h, s } from "./dom.js";

/** @import { Child } from "../types.js" */
/** @import { Attributes } from "./dom.js" */

const ICONS = {
  tour: "M12 21a9 9 0 1 0 0-18 9 9 0 0 0 0 18M10 8.5l5.5 3.5-5.5 3.5z",
  reset: "M3 12a9 9 0 1 0 3-6.7L3 8M3 3v5h5",
  undo: "M9 14L4 9l5-5M4 9h10a6 6 0 0 1 0 12h-3",
  expand: "M8 3H3v5M16 3h5v5M21 16v5h-5M3 16v5h5",
  link: "M10 14l4-4M9 7l2-2a5 5 0 0 1 8 8l-2 2M15 17l-2 2a5 5 0 0 1-8-8l2-2",
  save: "M12 3v12M7 11l5 5 5-5M4 20h16",
  camera: "M3 7h4l2-3h6l2 3h4v13H3zM12 17a4 4 0 1 0 0-8 4 4 0 0 0 0 8",
  theme: "M20 14.5A8.5 8.5 0 1 1 9.5 4a7 7 0 0 0 10.5 10.5",
  bin: "M4 7h16M9 7V4h6v3M6 7l1 13h10l1-13",
  up: "M6 14l6-6 6 6",
  down: "M6 10l6 6 6-6",
  left: "M14 6l-6 6 6 6",
  right: "M10 6l6 6-6 6",
  plus: "M12 5v14M5 12h14",
  minus: "M5 12h14",
  close: "M6 6l12 12M18 6L6 18",
};
const NUMBERS = new Intl.NumberFormat("en-US", { maximumFractionDigits: 3 });

/**
 * A button with an icon. Its label is shown only if `worded`.
 * @param {keyof typeof ICONS} icon
 * @param {string} label
 * @param {() => unknown} onclick
 */
export function tool(icon, label, onclick, worded = false) {
  const drawing = s("svg", { viewBox: "0 0 24 24", "aria-hidden": "true" }, s("path", { d: ICONS[icon] }));
  const attributes = { class: "lab-tool", type: "button", title: label, "aria-label": label, onclick };
  return h("button", attributes, drawing, worded && h("span", {}, label));
}

/** @type {(label: string, onclick: () => unknown, primary?: boolean) => HTMLButtonElement} */
export const action = (label, onclick, primary = false) =>
  h("button", { class: primary ? "lab-action primary" : "lab-action", type: "button", onclick }, label);

/** @type {(share: number, digits?: number) => string} */
export const percent = (share, digits = 0) =>
  digits && share > 0 && share < 0.001 ? "<0.1%" : `${(100 * share).toFixed(digits)}%`;

/** @type {(value: number) => string} */
export const number = (value) => NUMBERS.format(value);

/** @type {(count: number, one: string, many?: string) => string} */
export const counted = (count, one, many = `${one}s`) => `${number(count)} ${count === 1 ? one : many}`;

/** @type {(seconds: number) => string} */
export const duration = (seconds) =>
  seconds < 100 ? `${Math.max(1, Math.round(seconds))} s` : `${Math.round(seconds / 60)} min`;

/** @type {(estimates?: Record<string, number | null>) => Record<string, string>} */
export const aboutHowLong = (estimates = {}) =>
  Object.fromEntries(Object.entries(estimates).map(([name, each]) => [name, each ? `about ${duration(each)}` : ""]));

/** @type {(value: number | string, label: string, key?: string) => HTMLElement} */
export const stat = (value, label, key) =>
  h(
    "span",
    { class: "lab-stat", "data-stat": key },
    h("b", {}, typeof value === "number" ? number(value) : value),
    ` ${label}`,
  );

/** @type {(count: number, one: string, many?: string) => HTMLElement} A `stat` that counts things. */
export const tally = (count, one, many = `${one}s`) => stat(count, count === 1 ? one : many, many);

/** @type {(colour: string) => HTMLElement} */
export const dot = (colour) => h("i", { class: "lab-dot", style: `background:${colour}` });

/** @type {(colour: string, label: string) => HTMLElement} */
export const key = (colour, label) => h("span", { class: "lab-key" }, dot(colour), label);

/** @type {(text: string) => HTMLElement} */
export const smallPrint = (text) => h("span", { class: "lab-hint" }, text);

/** @param {string} text In which `**` marks bold words. */
export const paragraph = (text) =>
  h(
    "p",
    { class: "lab-help" },
    text.split("**").map((part, index) => (index % 2 ? h("b", {}, part) : part)),
  );

/** @type {(title: string, ...children: Child[]) => HTMLElement} */
export const card = (title, ...children) => h("section", { class: "lab-card" }, h("h3", {}, title), children);

/** @type {(...children: Child[]) => HTMLElement} */
export const side = (...children) => h("div", { class: "lab-side" }, children);

/** @type {(label: Child, pressed: boolean, onclick: () => unknown) => HTMLElement} */
export const pickChip = (label, pressed, onclick) =>
  h("button", { class: "lab-chip pick", "aria-pressed": String(pressed), onclick }, label);

/**
 * @param {Child[]} headings
 * @param {Child[][]} rows
 * @param {(index: number) => Attributes} attributes Of each row.
 */
export function table(headings, rows, attributes = () => ({})) {
  const head = h(
    "tr",
    {},
    headings.map((heading) => h("th", {}, heading)),
  );
  const body = rows.map((cells, index) =>
    h(
      "tr",
      attributes(index),
      cells.map((cell) => h("td", {}, cell)),
    ),
  );
  return h("div", { class: "lab-table", tabindex: 0 }, h("table", {}, h("thead", {}, head), h("tbody", {}, body)));
}

/**
 * @param {string} label
 * @param {Attributes} attributes
 * @param {(value: number) => void} onInput
 */
export function range(label, attributes, onInput) {
  const input = h("input", { type: "range", "aria-label": label, ...attributes });
  input.addEventListener("input", () => onInput(input.valueAsNumber));
  return input;
}

/** @param {Child[]} children */
export function dialog(...children) {
  const close = () => {
    element.close();
  };
  const element = h("dialog", { class: "lab-dialog lab" }, h("div", {}, tool("close", "Close", close), children));
  element.addEventListener("close", () => element.remove());
  element.addEventListener("click", (event) => event.target === element && close());
  element.ariaLabel = element.querySelector("h2, figcaption, p")?.textContent ?? "Vision Lab";
  document.body.append(element);
  element.showModal();
  return element;
}

/** @param {string} text Something that went well, and needs no answer. */
export function toast(text) {
  document.querySelector(".lab-toast")?.remove();
  const element = h("div", { class: "lab lab-toast", role: "status" }, text);
  element.addEventListener("click", () => element.remove());
  document.body.append(element);
  setTimeout(() => element.remove(), 3000 + 60 * text.length);
}

/**
 * Over plain HTTP there is no clipboard, so the text is shown for copying.
 * @param {string} text
 * @param {string} said
 */
export async function copy(text, said) {
  try {
    await navigator.clipboard.writeText(text);
    toast(said);
  } catch {
    const field = h("textarea", { readonly: true, rows: 4, "aria-label": "Text to copy" }, text);
    dialog(h("p", {}, "Copy this:"), field);
    field.select();
  }
}

/**
 * @template {{ label: string, colour: string }} Item
 * @param {Item[]} items
 */
export function byLabel(items) {
  return [...Map.groupBy(items, ({ label }) => label)].map(([label, members]) => ({
    label,
    members,
    colour: members[0].colour,
  }));
}
