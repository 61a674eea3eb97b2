// Thumbnails that choose a painting: the shipped ones, then the visitor's own.
import { h, put } from "../../ui/dom.js";
import { action } from "../../ui/parts.js";

/** @import { ControlInfo, Painting, StyleTab } from "../../protocol.js" */
/** @import { Host, Widget } from "../../types.js" */

const LEADING = 8;

/**
 * @param {ControlInfo} control
 * @param {Host<StyleTab>} host
 * @returns {Widget<StyleTab>}
 */
export function paintingPicker(control, host) {
  const name = /** @type {"painting" | "second"} */ (control.name);
  const element = h("div", { class: "lab-picker", role: "group", "aria-label": control.label });
  const none = action("No second painting", () => host.edit({ [name]: "" }));
  /** @type {Record<string, Painting> | undefined} */
  let listed;
  let showsAll = false;
  const more = action("More paintings", () => {
    showsAll = !showsAll;
    host.edit({});
  });

  /** @param {[string, Painting]} entry */
  const thumbnail = ([token, { title, src }]) =>
    h(
      "button",
      { class: "lab-thumb", title, "aria-label": title, value: token, onclick: () => host.edit({ [name]: token }) },
      h("img", { src, alt: "" }),
    );

  return {
    element,
    update({ settings, results: { picker } }) {
      if (picker?.data !== listed) put(element, Object.entries(picker?.data ?? {}).map(thumbnail), more, none);
      listed = picker?.data;
      Object.entries(listed ?? {}).forEach(([token, { is_shipped }], index) => {
        element.children[index].ariaPressed = String(token === settings[name]);
        element.children[index].toggleAttribute(
          "hidden",
          is_shipped && index >= LEADING && !showsAll && token !== settings[name],
        );
      });
      more.textContent = showsAll ? "Fewer paintings" : "More paintings";
      none.hidden = name !== "second" || !settings.second;
    },
  };
}
