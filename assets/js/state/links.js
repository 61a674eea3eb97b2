// A link to the open tab. components/page/links.py opens it.
import { holds, isLesson, same } from "./results.js";

/** @import { Workspace } from "./workspace.js" */

/**
 * @param {Workspace} workspace
 * @param {boolean} withPictures Whether the visitor's own photo and paintings go in.
 * @returns {{ query: string, pictures: string[], leftOut: string[] }} Also the own pictures that it could hold, and
 *   what it leaves out, both in words.
 */
export function linkTo(workspace, withPictures) {
  const { manifest, tab, picture } = workspace;
  const [{ controls, outputs }, settings] = [workspace.info(tab), workspace.settings(tab)];
  const isOwnPhoto = !manifest.examples.some(({ token }) => token === picture);
  const hasPhoto = withPictures || !isOwnPhoto;
  const pictures = isOwnPhoto ? ["photo"] : [];
  const leftOut = hasPhoto ? [] : ["photo"];
  /** @type {Record<string, unknown>} */
  const linked = {};
  for (const {
    name,
    label,
    token,
    per_picture,
    mirror,
    private: isPrivate,
    when,
    outdates,
    default: initial,
  } of controls) {
    const value = settings[name];
    const shapesView = outputs.some((output) => outdates.includes(output.name) && !isLesson(output));
    if (isPrivate && shapesView && holds(when, settings) && !same(value, initial)) leftOut.push(label.toLowerCase());
    if (mirror || isPrivate || same(value, initial) || (token === "picture" && value && typeof value !== "string"))
      continue;
    const isOwnPicture = token === "picture" && value !== "" && !manifest.paintings.includes(value);
    if (isOwnPicture) pictures.push(label.toLowerCase());
    if (token === "files" || (isOwnPicture && !withPictures)) leftOut.push(label.toLowerCase());
    else if (hasPhoto || !per_picture) linked[name] = value;
  }
  const made = outputs.filter(({ name, is_job }) => is_job && workspace.result(tab, name));
  if (made.length) leftOut.push("result, which the recipient must make again");

  const query = new URLSearchParams({ v: String(manifest.link_version), tab });
  if (hasPhoto) query.set("picture", picture);
  if (Object.keys(linked).length) query.set("settings", JSON.stringify(linked));
  if (leftOut.length) query.set("without", "1");
  return { query: `?${query}`, pictures, leftOut };
}
