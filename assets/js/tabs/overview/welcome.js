// The place to drop a photo, and the way into the tour.
import { h } from "../../ui/dom.js";
import { filePicker } from "../../ui/files.js";
import { action, smallPrint } from "../../ui/parts.js";

/** @param {import("../../types.js").Host} host */
export const welcome = (host) =>
  h(
    "section",
    { class: "lab-welcome", "aria-label": "Your photo" },
    h("h3", {}, "Drop a photo here"),
    smallPrint("Or paste one. Other visitors never see it."),
    h(
      "div",
      { class: "lab-buttons" },
      filePicker("Choose a photo", host.bring, { primary: true }),
      action("Take the tour", host.startTour),
    ),
  );
