// The classes to learn. Each can be renamed or removed, and so can each picture that shows.
import { h } from "../../ui/dom.js";
import { counted, tool } from "../../ui/parts.js";
import { nameField } from "../../ui/understood.js";

/** @import { Classes, ClassPicture, FinetuneTab, OwnClass } from "../../protocol.js" */
/** @import { Child, Host } from "../../types.js" */

/**
 * @param {Classes} data
 * @param {Host<FinetuneTab>} host
 * @param {() => FinetuneTab["settings"]} now The present settings.
 */
export function classList({ is_example, classes }, host, now) {
  const isEditable = !is_example && !host.isReport;

  /**
   * @param {OwnClass} ownClass
   * @param {string} to Nothing, to remove it.
   * @param {string} [undo]
   */
  function rename({ name, folders }, to, undo) {
    const { renamed, added } = now();
    const changes = {
      renamed: { ...renamed, ...Object.fromEntries(folders.map((folder) => [folder, to])) },
      added: added.map((each) => (each.name === name ? { ...each, name: to } : each)).filter((each) => each.name),
    };
    host.edit(changes, undo);
  }

  /** @param {ClassPicture} picture */
  function thumbnail({ key, file, src }) {
    const leaveOut = () => host.edit({ left_out: [...now().left_out, key] }, `“${file}” was left out.`);
    const cross = h("button", { class: "lab-cross", "aria-label": `Leave out ${file}`, onclick: leaveOut }, "×");
    return h("span", {}, h("img", { src, alt: "", title: file }), isEditable && cross);
  }

  /** @param {OwnClass} each */
  function row(each) {
    const name = isEditable ? nameField(each.name, host, (typed) => rename(each, typed)) : h("b", {}, each.name);
    const remove = tool("bin", `Remove the class ${each.name}`, () =>
      rename(each, "", `The class “${each.name}” was removed.`),
    );
    const [learned, heldOut] = [false, true].map((is) => each.pictures.filter(({ is_held_out }) => is_held_out === is));
    /** @type {(title: Child, pictures: ClassPicture[]) => HTMLElement} */
    const part = (title, pictures) =>
      h("div", {}, h("p", {}, title), h("div", { tabindex: 0 }, pictures.map(thumbnail)));
    return h(
      "section",
      {},
      part([name, ` ${counted(each.count - heldOut.length, "picture")}`, isEditable && remove], learned),
      heldOut.length > 0 && part(`${heldOut.length} held out, to test it`, heldOut),
    );
  }

  const title = is_example ? "Example classes: press Train, or bring your own" : "Your classes";
  return h("div", { class: "lab-classes" }, h("h3", {}, title), classes.map(row));
}
