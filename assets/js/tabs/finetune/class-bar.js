// The classes to draw with. Each has a key, and its name can be typed over.
import { h, put } from "../../ui/dom.js";
import { dot, number } from "../../ui/parts.js";
import { className } from "./labels.js";

/** @import { Labels } from "./labels.js" */

export const CLASS_KEYS = [..."1234567890"];

export class ClassBar {
  #chips = h("div", { class: "lab-class-chips" });

  /** @param {{ choose(name: string): void, add(name: string): void, rename(from: string, to: string): void }} handlers */
  constructor(handlers) {
    this.handlers = handlers;
    const field = h("input", {
      class: "lab-new-class",
      placeholder: "+ New class",
      maxlength: 80,
      "aria-label": "New class",
    });
    field.addEventListener("change", () => {
      const name = className(field.value);
      field.value = "";
      field.blur(); // so that the keys work again
      if (name) handlers.add(name);
    });
    this.element = h("div", { class: "lab-class-bar" }, this.#chips, field);
  }

  /**
   * @param {Labels} labels
   * @param {string} chosen
   * @param {(name: string) => string} colour
   */
  draw(labels, chosen, colour) {
    const chips = [...labels.counts].map(([name, count], index) => {
      const inside = [CLASS_KEYS[index] && h("kbd", {}, CLASS_KEYS[index]), dot(colour(name))];
      const attributes = { class: "lab-chip pick", "aria-current": String(name === chosen) };
      const counted = h("small", {}, number(count));
      return name === chosen
        ? h("label", attributes, inside, this.#nameField(name, count), counted)
        : h("button", { ...attributes, onclick: () => this.handlers.choose(name) }, inside, name, counted);
    });
    const typing = this.#chips.querySelector("input:focus");
    if (!typing) put(this.#chips, chips);
  }

  /**
   * Clearing the name of a class that has no boxes removes it.
   * @param {string} name
   * @param {number} count
   */
  #nameField(name, count) {
    const about = { title: "Type to rename this class", "aria-label": `Name of the class ${name}` };
    const field = h("input", { class: "lab-name", value: name, size: name.length, maxlength: 80, ...about });
    field.addEventListener("change", () => {
      field.blur();
      this.handlers.rename(name, className(field.value) || (count ? name : ""));
    });
    return field;
  }
}
