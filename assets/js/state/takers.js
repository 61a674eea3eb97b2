// Which upload takes what is dropped on the page.
import { holds, nodesIn } from "./results.js";

/** @import { UploadNode } from "../protocol.js" */
/** @import { Workspace } from "./workspace.js" */

/** @typedef {UploadNode["drops"][number]} Drop */

// For a drop on a tab that has no use for it.
const HOMES = { classes: "finetune", pictures: "detect", labelled: "detect", labels: "detect", recipe: "augment" };

/** @type {(workspace: Workspace, tab: string, drop: Drop) => UploadNode[]} */
function takers(workspace, tab, drop) {
  const { panel, reopeners } = workspace.info(tab);
  return nodesIn([...panel, ...reopeners])
    .filter((node) => node.kind === "UploadNode")
    .filter(({ drops }) => drops.includes(drop));
}

/** @type {(workspace: Workspace, tab: string, drop: Drop) => UploadNode | undefined} */
export const takerInView = (workspace, tab, drop) =>
  takers(workspace, tab, drop).find(({ when }) => holds(when, workspace.settings(tab)));

/**
 * One in view, or else one in another view of that tab, or else the one where such files are at home.
 * @param {Workspace} workspace
 * @param {string} tab
 * @param {keyof typeof HOMES} drop
 */
export function takerOf(workspace, tab, drop) {
  const node = takerInView(workspace, tab, drop) ?? takers(workspace, tab, drop).at(0);
  return node ? { tab, node } : { tab: HOMES[drop], node: takers(workspace, HOMES[drop], drop)[0] };
}
