// A set's pictures, a page at a time, and one of them large.
import { h, put } from "../../ui/dom.js";
import { Figure, hit } from "../../ui/figure.js";
import { action, dialog, number, smallPrint } from "../../ui/parts.js";
import { countMarks, drawMarks, markKey, marksOf } from "./marks.js";

/** @import { DetectTab, Focus, ListedPicture } from "../../protocol.js" */
/** @import { Host } from "../../types.js" */
/** @import { Thumbnails } from "../../ui/thumbnails.js" */
/** @import { Tally } from "./tally.js" */

const PAGE = 24;

export class Gallery {
  #tiles = h("div", { class: "lab-set-tiles" });
  #pager = h("div", { class: "lab-buttons" });
  /** @type {Map<number, ReturnType<Gallery["tile"]>>} Those on screen, by index in the set. */
  #shown = new Map();
  /** @type {{ tally: Tally, focus: Focus | null, ranked: number[] } | null} */
  #state = null;
  #page = 0;

  /**
   * @param {Host<DetectTab>} host
   * @param {Thumbnails} thumbnails
   */
  constructor(host, thumbnails) {
    this.host = host;
    this.thumbnails = thumbnails;
    this.element = h("div", { class: "lab-set-gallery" }, this.#tiles, this.#pager);
  }

  /**
   * @param {Tally} tally
   * @param {Focus | null} focus
   */
  draw(tally, focus) {
    const isRefocused = JSON.stringify(focus) !== JSON.stringify(this.#state?.focus);
    this.#state = { tally, focus, ranked: tally.ranked(focus) };
    this.#turnTo(isRefocused ? 0 : this.#page, isRefocused);
  }

  /** @param {number} wanted */
  #turnTo(wanted, toTop = true) {
    if (!this.#state) return;
    const { tally, focus, ranked } = this.#state;
    const page = Math.max(0, Math.min(wanted, Math.ceil(ranked.length / PAGE) - 1));
    const [start, earlier] = [page * PAGE, this.#shown];
    this.#page = page;
    this.#shown = new Map();
    for (const picture of ranked.slice(start, start + PAGE)) {
      const listed = tally.scored.pictures[picture];
      const [tile, marks] = [earlier.get(listed.index) ?? this.tile(listed), marksOf(tally, picture, focus)];
      drawMarks(tile.layer, tally, picture, marks);
      put(tile.counts, countMarks(tally, picture, marks));
      this.#shown.set(listed.index, tile);
    }
    this.#arrange([...this.#shown.values()].map(({ element }) => element));
    if (toTop) this.#tiles.scrollTop = 0;
    const range = `${number(start + 1)} to ${number(start + this.#shown.size)} of ${number(ranked.length)}`;
    const turns = [
      start > 0 && action("Previous", () => this.#turnTo(page - 1)),
      start + PAGE < ranked.length && action("Next", () => this.#turnTo(page + 1)),
    ];
    const said = ranked.length
      ? `${range}${tally.scored.f1 ? ", worst first" : ""}`
      : "No picture has any at these thresholds.";
    if (this.#pager.firstChild?.textContent !== said) put(this.#pager, smallPrint(said), turns);
    this.thumbnails.show([...this.#shown].map(([index, { figure }]) => [index, (src) => showImage(figure, src)]));
  }

  /**
   * Tiles that are in place stay there, so that a click or the focus outlives new results.
   * @param {HTMLElement[]} elements
   */
  #arrange(elements) {
    for (const child of [...this.#tiles.children]) if (!elements.some((each) => each === child)) child.remove();
    elements.forEach((element, place) => {
      const there = this.#tiles.children[place] ?? null;
      if (there !== element) this.#tiles.insertBefore(element, there);
    });
  }

  /** @param {ListedPicture} listed */
  tile({ index, name, width, height }) {
    const [figure, counts] = [new Figure({ width, height }, { zooms: false }), h("span", { class: "lab-set-counts" })];
    showImage(figure, this.thumbnails.byIndex[index]);
    const caption = h("span", { class: "lab-set-caption" }, h("span", {}, name.split("/").at(-1)), counts);
    const onclick = () => this.#enlarge(index);
    const element = h("button", { class: "lab-set-tile", title: name, onclick }, figure.element, caption);
    return { element, figure, counts, layer: figure.layer() };
  }

  /** @param {number} index In the set. */
  #enlarge(index) {
    if (!this.#state || document.querySelector(".lab-set-large")) return;
    const [{ tally, focus, ranked }, { host }] = [this.#state, this];
    const body = h("div", { class: "lab-large lab-set-large" });
    const buttons = h("div", { class: "lab-buttons" });
    let place = ranked.findIndex((picture) => tally.scored.pictures[picture].index === index);
    const listed = () => tally.scored.pictures[ranked[place]];
    /** @param {number} by */
    const step = (by) => {
      place = (place + by + ranked.length) % ranked.length;
      const { index: own } = listed();
      const figure = large(body, tally, ranked[place], focus);
      showImage(figure, this.thumbnails.byIndex[own]);
      if (host.isReport) return;
      figure.sharpenWith((part) => host.call("close_up", { ...part, index: own }));
      const sharpen = (/** @type {Record<string, string>} */ fetched) => showImage(figure, fetched[own]);
      host.call("thumbnails", { indices: [own], large: true }).then(sharpen, () => {});
    };
    const openAsPhoto = async () => {
      const { index: own, name } = listed();
      opened.close();
      try {
        host.openPicture(await host.call("set_picture", own), { view: "photo", set_picture: name });
      } catch (error) {
        host.notify(/** @type {Error} */ (error).message);
      }
    };
    const toPhoto = !host.isReport && action("Open in the Photo view", openAsPhoto, true);
    put(
      buttons,
      action("Previous", () => step(-1)),
      action("Next", () => step(1)),
      toPhoto,
    );
    const opened = dialog(body, buttons);
    opened.addEventListener(
      "keydown",
      ({ key }) => /^Arrow(Left|Right)$/.test(key) && step(key === "ArrowLeft" ? -1 : 1),
    );
    step(0);
  }
}

/**
 * Without a picture, the boxes lie on an empty frame.
 * @param {Figure} figure
 * @param {string | undefined} src
 */
function showImage(figure, src) {
  if (src && figure.image.src !== src) figure.image.src = src;
  figure.image.toggleAttribute("hidden", !figure.image.src);
}

/**
 * @param {HTMLElement} parent
 * @param {Tally} tally
 * @param {number} picture
 * @param {Focus | null} focus
 */
function large(parent, tally, picture, focus) {
  const [listed, marks] = [tally.scored.pictures[picture], marksOf(tally, picture, focus)];
  const figure = new Figure(listed);
  drawMarks(figure.layer(), tally, picture, marks);
  const inFocus = marks.filter(({ isInFocus }) => isInFocus);
  figure.tag(tally.scored.f1 ? inFocus.toReversed() : inFocus);
  figure.hover((point) => {
    const mark = point && hit(point, marks);
    return mark && [mark.text];
  });
  const key = tally.scored.f1 && listed.labelled && markKey();
  put(parent, figure.element, h("figcaption", {}, h("b", {}, listed.name), countMarks(tally, picture, marks), key));
  return figure;
}
