// The recipe editor. Its widgets come from the table in pipelines/augment/operations.py.
import { same } from "../../state/results.js";
import { h, put } from "../../ui/dom.js";
import { range, tool } from "../../ui/parts.js";

/** @import { AugmentTab, Catalogue, Parameter } from "../../protocol.js" */
/** @import { Host, Widget } from "../../types.js" */

/** @typedef {AugmentTab["settings"]["steps"]} Steps */

/**
 * @param {Host<AugmentTab>} host
 * @returns {Widget<AugmentTab>}
 */
export function recipeEditor(host) {
  const list = h("ol", { class: "lab-steps" });
  const preset = h("select", { "aria-label": "Preset" });
  const add = h("select", { "aria-label": "Add a step" });
  /** @type {Catalogue} */
  let catalogue = { operations: {}, presets: {} };
  /** @type {Steps} */
  let steps = [];
  let opened = -1;

  /**
   * @param {Steps} next
   * @param {number} toOpen
   */
  function rearrange(next, toOpen) {
    opened = toOpen;
    host.edit({ steps: next });
  }

  /**
   * @param {number} index
   * @param {string} title
   * @param {Parameter} parameter
   */
  function slider(index, title, { name, label, default: initial, range: { low, high, step } }) {
    const value = steps[index][name] ?? initial;
    const shown = h("output", {}, value);
    const input = range(`${title}: ${label}`, { min: low, max: high, step, value }, (chosen) => {
      put(shown, chosen);
      steps = steps.with(index, { ...steps[index], [name]: chosen }); // first, so that the list is not drawn again
      host.edit({ steps });
    });
    return h("label", {}, h("span", {}, label), input, shown);
  }

  /** @param {number} index */
  function row(index) {
    const { title, parameters } = catalogue.operations[steps[index].op] ?? { title: "Unknown step", parameters: [] };
    /** @param {number} to */
    const move = (to) => steps[to] && rearrange(steps.with(index, steps[to]).with(to, steps[index]), to);
    const [first, ...others] = parameters.map((parameter) => slider(index, title, parameter));
    const buttons = h(
      "div",
      { class: "lab-buttons" },
      tool("up", "Earlier", () => move(index - 1), true),
      tool("down", "Later", () => move(index + 1), true),
      tool("close", "Remove", () => rearrange(steps.toSpliced(index, 1), -1), true),
    );
    const toggle = () => {
      opened = index === opened ? -1 : index;
      drawSteps();
      list.children[index].querySelector("button")?.focus();
    };
    const name = h(
      "button",
      { "aria-expanded": String(index === opened), title: `${title}: all settings`, onclick: toggle },
      title,
    );
    return h("li", {}, name, first, h("div", { hidden: index !== opened }, others, buttons));
  }

  const drawSteps = () =>
    put(
      list,
      steps.map((_, index) => row(index)),
    );

  function fillMenus() {
    const groups = Map.groupBy(Object.entries(catalogue.operations), ([, { group }]) => group);
    const placeholder = (/** @type {string} */ text) => h("option", { value: "", hidden: true }, text);
    put(
      preset,
      Object.keys(catalogue.presets).map((name) => h("option", {}, name)),
      placeholder("Your own"),
    );
    put(
      add,
      placeholder("+ Add a step"),
      [...groups].map(([label, members]) =>
        h(
          "optgroup",
          { label },
          members.map(([value, { title }]) => h("option", { value }, title)),
        ),
      ),
    );
  }

  const presetName = () => Object.keys(catalogue.presets).find((name) => same(catalogue.presets[name], steps)) ?? "";
  preset.addEventListener("change", () => {
    host.edit(
      { steps: catalogue.presets[preset.value] },
      presetName() ? undefined : "The preset replaced your own recipe.",
    );
  });
  add.addEventListener("change", () => {
    const defaults = catalogue.operations[add.value].parameters.map((each) => [each.name, each.default]);
    rearrange([...steps, { op: add.value, ...Object.fromEntries(defaults) }], steps.length);
    add.value = "";
  });

  return {
    element: h("div", { class: "lab-recipe" }, h("div", { class: "lab-row" }, preset, add), list),
    update({ settings, results }) {
      if (!results.catalogue) return;
      const isNew = results.catalogue.data !== catalogue;
      const isChanged = settings.steps !== steps;
      [catalogue, steps] = [results.catalogue.data, settings.steps];
      if (isNew) fillMenus();
      if (isNew || isChanged) drawSteps();
      preset.value = presetName();
    },
  };
}
