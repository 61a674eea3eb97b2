// A widget for each kind of control that Python declares.
import { debounce, h, put } from "./dom.js";
import { action, range } from "./parts.js";

/** @import { ControlInfo } from "../protocol.js" */

/**
 * @typedef {{ change(value: unknown): void, release(): void }} Handlers `release` follows the last change of a gesture.
 * @typedef {{ element: HTMLElement, show(value: any, notes?: Record<string, string>): void }} Control
 * @typedef {(info: ControlInfo, handlers: Handlers) => Control} MakeControl
 */

const TYPING_PAUSE = 400;
let groups = 0;

export const newSeed = () => Math.floor(Math.random() * 100_000);

/** @type {(text: string, ...children: Node[]) => HTMLElement} */
const labelled = (text, ...children) => h("label", { class: "lab-field" }, h("span", {}, text), children);

/**
 * A field that takes only numbers in the control's range. What is being typed is not overwritten.
 * @param {ControlInfo} info
 * @param {Handlers} handlers
 * @param {string} label
 */
function numberField({ range: limits }, { change, release }, label) {
  const step = Number.isInteger(limits?.step) ? 1 : "any";
  const field = h("input", {
    type: "number",
    required: true,
    min: limits?.low,
    max: limits?.high,
    step,
    "aria-label": label,
  });
  let shown = 0;
  const fill = () => {
    field.value = String(Number(shown.toFixed(4)));
  };
  field.addEventListener("input", () => field.validity.valid && change(field.valueAsNumber));
  field.addEventListener("change", release);
  field.addEventListener("blur", fill);
  /** @param {number} value */
  const show = (value) => {
    const isNew = value !== shown || field.value === "";
    shown = value;
    if (document.activeElement !== field ? isNew : field.validity.valid && field.valueAsNumber !== value) fill();
  };
  return { field, show };
}

/** @type {MakeControl} */
function slider(info, handlers) {
  const { low: min = 0, high: max = 1, step } = info.range ?? {};
  const { field, show } = numberField(info, handlers, `${info.label}, as a number`);
  const input = range(info.label, { min, max, step }, handlers.change);
  // Each press of an arrow key is a `change` of its own.
  input.addEventListener("change", debounce(handlers.release, 150));
  return {
    element: h("div", { class: "lab-slider" }, h("span", {}, info.label), field, input),
    show(value) {
      if (input.valueAsNumber !== value) input.value = value;
      show(value);
    },
  };
}

/** @type {MakeControl} */
function seed(info, handlers) {
  const { field, show } = numberField(info, handlers, info.label);
  const reseed = action("New seed", () => handlers.change(newSeed()));
  return { element: h("div", { class: "lab-row" }, labelled(info.label, field), reseed), show };
}

/** @type {MakeControl} */
function choice({ label, options, widget }, { change, release }) {
  const name = `lab-choice-${groups++}`;
  const buttons = options.map(([value, title]) => {
    const onchange = () => {
      change(value);
      release();
    };
    const [input, note] = [h("input", { type: "radio", name, "aria-label": title, onchange }), h("small")];
    return { value, input, note, element: h("label", {}, input, h("span", {}, title), note) };
  });
  const group = h(
    "div",
    { class: "lab-choice", role: "radiogroup", "aria-label": label },
    buttons.map(({ element }) => element),
  );
  return {
    element: h("div", { class: "lab-field" }, widget !== "views" && h("span", {}, label), group),
    show(chosen, notes = {}) {
      for (const { value, input, note } of buttons) {
        input.checked = value === chosen;
        if (note.textContent !== (notes[value] ?? "")) put(note, notes[value]);
      }
    },
  };
}

/** @type {MakeControl} */
function menu({ label, options }, { change, release }) {
  const select = h(
    "select",
    { "aria-label": label },
    options.map(([value, title]) => h("option", { value }, title)),
  );
  select.addEventListener("change", () => {
    change(select.value);
    release();
  });
  return {
    element: labelled(label, select),
    show(value, notes = {}) {
      options.forEach(([name, title], index) => {
        const text = notes[name] ? `${title} · ${notes[name]}` : title;
        if (select.options[index].text !== text) select.options[index].text = text;
      });
      select.value = value;
    },
  };
}

/** @type {MakeControl} */
function checkbox({ label }, { change, release }) {
  const input = h("input", { type: "checkbox" });
  input.addEventListener("change", () => {
    change(input.checked);
    release();
  });
  return {
    element: h("label", { class: "lab-switch" }, input, h("span", {}, label)),
    show(value) {
      input.checked = value;
    },
  };
}

/** @type {MakeControl} */
function colour({ label }, { change }) {
  const input = h("input", { type: "color", "aria-label": label });
  input.addEventListener("input", () => change(input.value));
  return {
    element: labelled(label, input),
    show(value) {
      if (input.value !== value) input.value = value;
    },
  };
}

/**
 * A search waits for Enter, since each one runs a network. Other text that asks the server waits for a pause.
 * @type {MakeControl}
 */
function text({ label, hint, widget, outdates }, { change }) {
  const attributes = { placeholder: hint, "aria-label": label, spellcheck: "false" };
  const input =
    widget === "lines" ? h("textarea", { ...attributes, rows: 3 }) : h("input", { ...attributes, type: "text" });
  let shown = "";
  const commit = () => input.value !== shown && change(input.value);
  input.addEventListener("change", commit);
  if (widget !== "search") input.addEventListener("input", outdates.length ? debounce(commit, TYPING_PAUSE) : commit);
  const help = widget === "search" ? [h("small", {}, "Commas between them; Enter to search")] : [];
  return {
    element: labelled(label, input, ...help),
    show(value) {
      if (value !== shown && value !== input.value) input.value = value;
      shown = value;
    },
  };
}

/** @type {Record<string, MakeControl>} By `ControlInfo.widget`. */
export const CONTROLS = {
  slider,
  seed,
  choice,
  views: choice,
  menu,
  switch: checkbox,
  colour,
  text,
  search: text,
  lines: text,
};
