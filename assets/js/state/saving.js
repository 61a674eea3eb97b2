// What survives a reload: settings and tokens, as text for that browser tab's own storage.
import { Workspace } from "./workspace.js";

/** @import { Manifest } from "../protocol.js" */

const VERSION = 1;

/** @param {Workspace} workspace */
export function save(workspace) {
  const { owner, tab, picture, uploads, changed, visited, tour } = workspace;
  const jobs = workspace.jobResults().map((result) => ({ ...result, data: null }));
  return JSON.stringify({ version: VERSION, owner, tab, picture, uploads, changed, visited, tour, jobs });
}

/**
 * What the server no longer declares is left out.
 * @param {Manifest} manifest
 * @param {string | null} text
 */
export function restore(manifest, text) {
  const workspace = new Workspace(manifest);
  const saved = JSON.parse(text ?? "null");
  if (saved?.version !== VERSION) return workspace;
  /** @param {string} name */
  const tabNamed = (name) => manifest.tabs.find((tab) => tab.name === name);
  const { owner, picture, uploads, visited, tour = null } = saved;
  Object.assign(workspace, { owner, picture, uploads, visited, tour, tab: tabNamed(saved.tab)?.name ?? workspace.tab });
  for (const [place, changed] of Object.entries(saved.changed)) {
    const [tab, onPicture] = place.split(" ");
    for (const { name } of tabNamed(tab)?.controls ?? []) {
      if (name in changed) workspace.edit(tab, { [name]: changed[name] }, onPicture);
    }
  }
  for (const job of saved.jobs) {
    if (!job.expired && tabNamed(job.tab)?.outputs.some(({ name }) => name === job.output)) workspace.keep(job);
  }
  return workspace;
}
