// Labelling pictures one after another, by pointer and by key. A suggestion is no label until it is accepted.
import { boxEditor } from "../../ui/box-editor.js";
import { h, put } from "../../ui/dom.js";
import { Figure } from "../../ui/figure.js";
import { action, counted, smallPrint, stat } from "../../ui/parts.js";
import { Thumbnails } from "../../ui/thumbnails.js";
import { CLASS_KEYS, ClassBar } from "./class-bar.js";
import { Labels, unanswered } from "./labels.js";
import { Strip } from "./strip.js";
import { describeSuggestions, suggestionLayer } from "./suggestions.js";

/** @import { DrawnBox, FinetuneTab, Photo, Photos, Shape } from "../../protocol.js" */
/** @import { Shown } from "../../types.js" */
/** @import { Stage } from "../../ui/stage.js" */

/**
 * @typedef {{ show: ReturnType<typeof boxEditor>, suggest: ReturnType<typeof suggestionLayer> }} Editor
 * @typedef {{ classes: ClassBar, place: HTMLElement, strip: Strip, large: Thumbnails, editor: Editor | null,
 *   children: HTMLElement }} View
 */

const FIRST_CLASS = "object";
const HOW = "Drag to draw, click to select. Keys: 1 to 9 class, ← → picture, Del, A accept, E empty, Z undo.";

export class LabellingView {
  /** @type {Map<string, string | null>} By class, or null while it is asked for. */
  #colours = new Map();
  /** @type {Shape[]} Suggestions that were turned down on this picture. */
  #dismissed = [];
  #chosen = "";
  #selected = -1;
  /** @type {{ labels: Labels, photo: Photo, boxes: DrawnBox[], suggested: Shape[], element: HTMLElement } | null} */
  #now = null;

  /** @param {Stage<FinetuneTab>} stage */
  constructor(stage) {
    this.stage = stage;
    if (!stage.host.isReport) document.addEventListener("keydown", (event) => this.#onKey(event));
  }

  /** @param {Shown<FinetuneTab>} shown */
  draw({ settings, results: { photos, suggestions } }) {
    if (!photos || photos.outdated) return false;
    const [{ stage }, { data }] = [this, photos];
    const view = stage.layout(`labelling ${settings.photos.map(({ token }) => token)}`, () => this.#build());
    const photo = data.photos.find(({ key }) => key === settings.photo) ?? data.photos[0];
    stage.labels(data.credit ? null : data.understood);
    if (!photo) return drawNoPictures(stage, view.place);
    const isEdited = stage.changed("labels", data, settings.drawn, settings.box_names, settings.box_classes);
    const labels = isEdited || !this.#now ? new Labels(data, settings) : this.#now.labels;
    if (stage.changed("photo", photo)) this.#open(view, data, photo);
    const own = suggestions?.data?.key === photo.key && !suggestions.outdated ? suggestions.data : null;
    const state = [
      labels,
      photo,
      own,
      this.#chosen,
      this.#selected,
      this.#dismissed,
      [...this.#colours.values()].join(),
    ];
    if (!stage.changed("all", ...state)) return true;

    const boxes = labels.of(photo) ?? [];
    const suggested = unanswered(own?.boxes ?? [], [...boxes, ...this.#dismissed]);
    this.#now = { labels, photo, boxes, suggested, element: view.place };
    if (!labels.counts.has(this.#chosen)) this.#chosen = labels.classes[0] ?? FIRST_CLASS;
    this.#fetchColours(labels.classes);
    const colour = (/** @type {string} */ name) => this.#colours.get(name) ?? "#fff";
    view.classes.draw(labels, boxes[this.#selected]?.label ?? this.#chosen, colour);
    view.editor?.show(boxes, colour, this.#selected);
    view.editor?.suggest(suggested);
    const buttons = [
      boxes[this.#selected] && action("Delete box", () => this.#remove()),
      suggested.length > 0 && action("Accept all", () => this.#accept(suggested)),
      !labels.of(photo) && action("Nothing here", () => this.#markEmpty()),
    ];
    view.strip.draw(labels, photo, own && describeSuggestions(own, suggested), buttons);
    const total = [...labels.counts.values()].reduce((sum, count) => sum + count, 0);
    stage.summary(
      stat(labels.labelled, `of ${counted(data.photos.length, "picture")} labelled`, "labelled"),
      stat(total, total === 1 ? "box" : "boxes", "boxes"),
      stage.hint(HOW),
    );
    stage.footer(data.credit && smallPrint(`Example: ${data.credit} Press Train, or add your own photos.`));
    return true;
  }

  /** @returns {View} */
  #build() {
    const { host } = this.stage;
    const classes = new ClassBar({
      choose: (name) => this.#choose(name),
      add: (name) => {
        host.edit(this.#now?.labels.withClasses([name]) ?? {});
        this.#choose(name);
      },
      rename: (from, to) => {
        if (this.#chosen === from) this.#chosen = to;
        host.revise(this.#now?.labels.withName(from, to) ?? {});
      },
    });
    const [place, strip] = [h("div", { class: "lab-label-place" }), new Strip(host, (by) => this.#turn(by))];
    const children = h("div", { class: "lab-column lab-labelling" }, classes.element, place, strip.element);
    return { classes, place, strip, large: new Thumbnails(host, {}, true), editor: null, children };
  }

  /**
   * @param {View} view
   * @param {Photos} data
   * @param {Photo} photo
   */
  #open(view, { photos }, photo) {
    const figure = new Figure(photo);
    figure.sharpenWith((part) => this.stage.host.call("close_up", { ...part, index: photo.index }));
    const suggest = suggestionLayer(figure, {
      accept: (each) => this.#accept([each]),
      dismiss: (each) => {
        this.#dismissed = [...this.#dismissed, each];
        this.#redraw();
      },
    });
    const show = boxEditor(figure, (boxes) => this.#save(boxes, photo), {
      label: () => this.#chosen,
      select: (index) => this.#redraw(index),
    });
    const next = photos[(photos.indexOf(photo) + 1) % photos.length];
    const sharpen = (/** @type {string} */ src) => src && figure.image.setAttribute("src", src);
    sharpen(view.strip.thumbnails.byIndex[photo.index]);
    view.large.show([[photo.index, sharpen]], next.index);
    view.editor = { show, suggest };
    put(view.place, figure.element);
    [this.#selected, this.#dismissed] = [-1, []];
  }

  /** @param {string[]} names */
  async #fetchColours(names) {
    const wanted = names.filter((name) => !this.#colours.has(name));
    if (!wanted.length) return;
    for (const name of wanted) this.#colours.set(name, null);
    const fetched = await this.stage.host.call("colours", names).catch(() => ({}));
    for (const [name, colour] of Object.entries(fetched)) this.#colours.set(name, colour);
    this.#redraw();
  }

  // What the visitor does

  #redraw(selected = this.#selected) {
    this.#selected = selected;
    this.stage.host.edit({});
  }

  /**
   * The picture is named too, so that Undo goes back to it.
   * @param {DrawnBox[]} boxes
   */
  #save(boxes, photo = this.#now?.photo, isEmpty = false) {
    if (!this.#now || !photo) return;
    if (boxes.length !== this.#now.boxes.length) this.#selected = -1;
    this.stage.host.revise({ ...this.#now.labels.withBoxes(photo, boxes, isEmpty), photo: photo.key });
  }

  /** @param {string} name For the selected box, and for those to come. */
  #choose(name) {
    const { boxes = [] } = this.#now ?? {};
    const box = boxes[this.#selected];
    this.#chosen = name;
    if (box && box.label !== name) this.#save(boxes.with(this.#selected, { ...box, label: name }));
    else this.#redraw();
  }

  /** @param {Shape[]} accepted */
  #accept(accepted) {
    if (accepted.length)
      this.#save([...(this.#now?.boxes ?? []), ...accepted.map(({ box, label }) => ({ box, label }))]);
  }

  #remove() {
    if (this.#now?.boxes[this.#selected]) this.#save(this.#now.boxes.toSpliced(this.#selected, 1));
  }

  #markEmpty() {
    if (this.#now && !this.#now.boxes.length) this.#save([], this.#now.photo, true);
  }

  /** @param {number} by */
  #turn(by) {
    if (!this.#now) return;
    const { photos } = this.#now.labels.data;
    this.stage.host.edit({ photo: photos.at((photos.indexOf(this.#now.photo) + by) % photos.length)?.key });
  }

  /** @param {KeyboardEvent} event */
  #onKey(event) {
    const [now, key, target] = [this.#now, event.key.toLowerCase(), /** @type {Element} */ (event.target)];
    const isTaken = target.closest(
      key.startsWith("arrow") ? "input, select, [role=tab]" : "input:not([type=radio]), select",
    );
    const isShortcut = event.altKey || ((event.ctrlKey || event.metaKey) && key !== "z");
    if (!now?.element.checkVisibility() || isTaken || isShortcut || document.querySelector("dialog[open]")) return;
    const name = now.labels.classes[CLASS_KEYS.indexOf(key)];
    /** @type {Record<string, () => unknown>} */
    const actions = {
      arrowleft: () => this.#turn(-1),
      arrowright: () => this.#turn(1),
      delete: () => this.#remove(),
      backspace: () => this.#remove(),
      escape: () => this.#redraw(-1),
      a: () => this.#accept(now.suggested),
      e: () => this.#markEmpty(),
      z: () => this.stage.host.undo(),
    };
    const act = name ? () => this.#choose(name) : actions[key];
    if (!act) return;
    event.preventDefault();
    act();
  }
}

/**
 * @param {Stage<FinetuneTab>} stage
 * @param {HTMLElement} place
 */
function drawNoPictures(stage, place) {
  put(place, h("div", { class: "lab-set-waiting" }, "These labels came without their pictures; add the pictures too."));
  stage.summary();
  stage.footer();
  return true;
}
