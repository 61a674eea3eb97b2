// The poster, which zooms to its own pixels.
import { h } from "../../ui/dom.js";
import { Figure } from "../../ui/figure.js";
import { duration, stat } from "../../ui/parts.js";

/** @import { Offer, Poster, Print, StyleTab } from "../../protocol.js" */
/** @import { ShownResult } from "../../types.js" */
/** @import { Stage } from "../../ui/stage.js" */

/** @param {Print} print */
const onPaper = ({ centimetres }) => `${centimetres.map(Math.round).join("×")} cm`;

/** @param {Record<string, Offer>} offers */
export const offerNotes = (offers) =>
  Object.fromEntries(
    Object.entries(offers).map(([side, { print, seconds }]) => [
      side,
      [onPaper(print), seconds && duration(seconds)].filter(Boolean).join(" · "),
    ]),
  );

/**
 * @param {Stage<StyleTab>} stage
 * @param {ShownResult<Poster>} poster
 * @param {boolean} running
 */
export function drawPoster(stage, poster, running) {
  const { src, print } = poster.data;
  const [width, height] = print.size;
  const { figure } = stage.layout(`poster ${print.size}`, () => {
    const figure = new Figure({ width, height, name: "The poster" });
    return { figure, children: figure.element };
  });
  if (stage.changed("image", src)) {
    figure.image.src = src;
    if (!stage.host.isReport) figure.sharpenWith((part) => stage.host.call("close_up", part));
  }
  stage.summary(
    stat(`${width}×${height}`, "px", "poster"),
    h("span", {}, `${onPaper(print)} at 300 dpi`),
    (!running && stage.mark(poster)) || stage.hint("Scroll to zoom to its pixels"),
  );
}
