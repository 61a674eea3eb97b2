// Anchors at a pixel, on multiscale maps, against true boxes, and fitted to data.
import { drawFit } from "./fit.js";
import { drawLabel } from "./label.js";
import { iouLesson } from "./lesson.js";
import { drawLevels } from "./levels.js";
import { drawPixel } from "./pixel.js";

/** @import { AnchorsTab } from "../../protocol.js" */
/** @import { MakeTab } from "../../types.js" */

/** @type {MakeTab<AnchorsTab>} */
export const makeTab = (stage) => ({
  lesson: iouLesson,
  onPhoto: ({ view }) => view === "fit" && stage.host.edit({ view: "pixel" }),

  draw({ picture, settings, results: { pixel, levels, label, fit } }) {
    stage.labels((label ?? fit)?.data.labels ?? null, settings.renamed);
    if (pixel) drawPixel(stage, picture, pixel.data);
    if (levels) drawLevels(stage, picture, levels.data);
    if (label) drawLabel(stage, picture, label.data, settings);
    if (fit) drawFit(stage, fit.data);
    return Boolean(pixel ?? levels ?? label ?? fit);
  },
});
