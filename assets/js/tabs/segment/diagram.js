// DeconvNet as one diagram: the encoder along the top, the decoder back along the bottom, and the switches between.
import { h } from "../../ui/dom.js";
import { dialog, key } from "../../ui/parts.js";

/** @import { LayerImage, Network, Patch } from "../../protocol.js" */
/** @import { Child } from "../../types.js" */

const BLOCKS = [1, 2, 3, 4, 5];
const CORNERS = ["Top left", "Top right", "Bottom left", "Bottom right"];

/** @param {Network} network */
export function diagram({ layers, patch, corner_colours }) {
  /** @param {string} start */
  const named = (start) => layers.filter(({ name }) => name.startsWith(start));
  /** @type {(kind: string, start: string) => HTMLElement[]} */
  const row = (kind, start) =>
    BLOCKS.map((block) =>
      cell(
        kind,
        named(start + block)
          .toReversed()
          .map((each) => tile(each, patch)),
      ),
    );
  /** @type {(title: string, note: string) => HTMLElement} */
  const heading = (title, note) => h("p", {}, h("b", {}, title), h("span", {}, note));
  const [[input], [middle], mask] = [named("input"), named("middle"), layers[layers.length - 1]];
  const grid = h(
    "div",
    { class: "lab-network" },
    heading("Encoder →", "Finds features, and halves the size"),
    cell("onward", tile(input, patch)),
    row("onward", "conv"),
    h("div", { class: "lab-middle" }, tile(middle, patch)),
    heading("Switches ↓", "Where each maximum was"),
    h(
      "div",
      { class: "lab-corner-key" },
      CORNERS.map((name, index) => key(corner_colours[index], name)),
    ),
    row("down", "switches"),
    heading("Unpooling ↓", "Puts values back in those places"),
    h("div"),
    row("down", "unpool"),
    heading("Decoder ←", "Fills the gaps in, to a mask"),
    cell("", tile({ ...mask, name: "mask" }, patch)),
    row("back", "deconv"),
  );
  return h("div", { class: "lab-diagram", tabindex: 0 }, grid, workedPatch(patch, corner_colours));
}

/** @type {(kind: string, tiles: Child) => HTMLElement} */
const cell = (kind, tiles) => h("div", { class: `lab-layers ${kind}` }, tiles);

/**
 * @param {LayerImage} layer
 * @param {Patch} patch Which is marked on its layer.
 */
function tile({ name, shape, src }, { layer, corner: [x, y] }) {
  const [, height, width] = shape;
  const spot = `left:${(100 * x) / width}%;top:${(100 * y) / height}%;width:${400 / width}%;height:${400 / height}%`;
  const picture = () => h("span", {}, h("img", { src, alt: "" }), name === layer && h("i", { style: spot }));
  const about = `${name}, ${shape.join("×")}`;
  const enlarge = () => dialog(h("figure", { class: "lab-layer" }, picture(), h("figcaption", {}, about)));
  return h("button", { title: about, "aria-label": about, onclick: enlarge }, picture(), h("small", {}, name));
}

/**
 * @param {Patch} patch
 * @param {string[]} colours
 */
function workedPatch({ layer, channel, values, pooled, switches, unpooled }, colours) {
  /** @type {(x: number, y: number) => string | false} */
  const ofMaximum = (x, y) => switches[y >> 1][x >> 1] === 2 * (y % 2) + (x % 2) && colours[switches[y >> 1][x >> 1]];
  /** @type {(title: string, rows: number[][], colour: typeof ofMaximum) => HTMLElement} */
  const numbers = (title, rows, colour) => {
    const cells = rows.flatMap((row, y) =>
      row.map((value, x) =>
        h("span", { style: colour(x, y) && `background:${colour(x, y)};color:#0b0e17` }, value ? value.toFixed(1) : 0),
      ),
    );
    return h("figure", {}, h("div", { style: `--columns:${rows.length}` }, cells), h("figcaption", {}, title));
  };
  return h(
    "div",
    { class: "lab-patch" },
    h("p", {}, h("b", {}, "One real patch"), h("span", {}, `Channel ${channel} of ${layer}, at the white square`)),
    numbers("Four 2×2 windows", values, ofMaximum),
    numbers("Pooled: their maxima", pooled, (x, y) => colours[switches[y][x]]),
    numbers("Unpooled by the switches", unpooled, ofMaximum),
  );
}
