// What was understood of an upload: its format, pictures, classes, splits and notes.
import { h } from "./dom.js";
import { action, counted, dot, number } from "./parts.js";

/** @import { ClassCount, Understood } from "../protocol.js" */
/** @import { Host } from "../types.js" */

/**
 * @param {Understood} summary
 * @param {Record<string, string>} renamed
 * @param {Host} host Of a tab that has the settings `renamed` and `any_name`.
 */
export function understood(summary, renamed, host) {
  const { formats, pictures, boxes, classes, unlisted_classes, splits, notes, problem, may_be_renamed } = summary;
  const facts = [
    counted(pictures, "picture"),
    ...(boxes === null ? [] : [counted(boxes, "box", "boxes")]),
    ...Object.entries(splits).map(([split, count]) => `${number(count)} in ${split}`),
  ];
  const names = { ...renamed };

  /** @param {ClassCount} entry */
  const chip = ({ original, name, count, colour }) => {
    const rename = (/** @type {string} */ typed) =>
      host.edit({ renamed: { ...Object.assign(names, { [original]: typed }) } });
    return h("label", { class: "lab-chip" }, dot(colour), nameField(name, host, rename), h("small", {}, number(count)));
  };
  const useAnyway = may_be_renamed && !host.isReport && action("Use them anyway", () => host.edit({ any_name: true }));
  return h(
    "section",
    { class: "lab-understood", "aria-label": "What was understood" },
    problem && h("p", { class: "lab-notice note" }, h("span", {}, problem), useAnyway),
    h(
      "div",
      {},
      h(
        "p",
        {},
        h("b", {}, formats.join(", ")),
        facts.map((fact) => ` · ${fact}`),
      ),
      classes.map(chip),
      unlisted_classes > 0 && `and ${number(unlisted_classes)} more`,
    ),
    notes.length > 0 &&
      h(
        "ul",
        {},
        notes.map((note) => h("li", {}, note)),
      ),
  );
}

/**
 * A class's name, which can be typed over.
 * @param {string} name
 * @param {Pick<Host, "isReport">} host
 * @param {(name: string) => void} rename
 */
export function nameField(name, host, rename) {
  if (host.isReport) return h("b", {}, name);
  const field = h("input", {
    class: "lab-name",
    value: name,
    size: name.length,
    maxlength: 80,
    title: "Type to rename this class",
    "aria-label": `Name of the class ${name}`,
  });
  field.addEventListener("change", () => {
    field.value = field.value.trim() || name;
    rename(field.value);
  });
  return field;
}
