// Which result belongs to which picture and settings. All of it follows from what Python declares with each control.

/** @import { ControlInfo, Node, OutputInfo, TabInfo } from "../protocol.js" */
/** @import { Result, Values } from "../types.js" */

/**
 * @template {{ name: string }} Item
 * @param {Item[]} items
 * @param {string} name
 */
export function named(items, name) {
  const found = items.find((item) => item.name === name);
  if (!found) throw new Error(`Nothing named “${name}” is declared here.`);
  return found;
}

/** @type {(first: unknown, second: unknown) => boolean} */
export const same = (first, second) => first === second || JSON.stringify(first) === JSON.stringify(second);

/** @type {(when: ControlInfo["when"], settings: Values) => boolean} */
export const holds = (when, settings) =>
  Object.entries(when).every(([name, values]) => values.includes(settings[name]));

/** @type {(tab: TabInfo, output: string) => ControlInfo[]} */
export const inputsOf = (tab, output) => tab.controls.filter(({ outdates }) => outdates.includes(output));

/** @type {(controls: ControlInfo[], settings: Values) => Values} */
export const pick = (controls, settings) => Object.fromEntries(controls.map(({ name }) => [name, settings[name]]));

/**
 * Results with one key take each other's place.
 * @param {TabInfo} tab
 * @param {OutputInfo} output
 * @param {string | null} picture
 * @param {Values} settings
 */
export function keyOf(tab, output, picture, settings) {
  const separating = inputsOf(tab, output.name).filter(({ separates, when }) => separates && holds(when, settings));
  return JSON.stringify([tab.name, output.name, output.per_picture ? picture : null, pick(separating, settings)]);
}

/**
 * A control that is out of sight outdates nothing.
 * @param {TabInfo} tab
 * @param {Pick<Result, "output" | "settings">} result
 * @param {Values} settings
 */
export function differs(tab, result, settings) {
  return inputsOf(tab, result.output).some(
    ({ name, when }) =>
      (holds(when, settings) || holds(when, result.settings)) && !same(settings[name], result.settings[name]),
  );
}

/**
 * The settings as the screen shows them: those that made the result, and today's for the rest.
 * @type {(tab: TabInfo, result: Result, settings: Values) => Values}
 */
export const asShown = (tab, result, settings) => ({
  ...settings,
  ...pick(inputsOf(tab, result.output), result.settings),
});

/** @type {(nodes: Node[]) => Node[]} With those in groups, at any depth. */
export const nodesIn = (nodes) => nodes.flatMap((node) => (node.kind === "GroupNode" ? nodesIn(node.children) : node));

export const newId = () =>
  [...crypto.getRandomValues(new Uint8Array(16))].map((byte) => byte.toString(16).padStart(2, "0")).join("");

/** @param {import("../protocol.js").OutputInfo} output Whether it shows only in "How it works". */
export const isLesson = ({ when }) => "learning" in when;
