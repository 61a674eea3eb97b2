// The chosen objects over their backdrop: cut along an outline at once, and with matted edges when those have come.
import { CloseUp } from "../../ui/close-up.js";
import { h, put, s } from "../../ui/dom.js";
import { Figure } from "../../ui/figure.js";

/** @import { Matted, SegmentTab } from "../../protocol.js" */
/** @import { Shown } from "../../types.js" */
/** @import { Source } from "../../ui/close-up.js" */

let clips = 0;

export class CutoutFigure extends Figure {
  #backdrop = h("div", { class: "lab-backdrop" });
  #matted = h("img", { class: "lab-matted", alt: "The cut-out", draggable: "false", decoding: "sync", hidden: true });
  #clip = s("clipPath", { id: `lab-clip-${clips++}` });
  #closeUp = new CloseUp(this);

  /** @param {Shown["picture"]} picture */
  constructor(picture) {
    super(picture);
    const { src: href, width, height } = picture;
    const photo = s("image", { href, width, height, preserveAspectRatio: "none" });
    photo.setAttribute("clip-path", `url(#${this.#clip.id})`);
    put(this.layer(), this.#clip, photo);
    this.frame.classList.add("lab-cutout");
    this.frame.prepend(this.#backdrop);
    this.photoCloseUp.use(null);
    this.svg.before(this.#matted, this.#closeUp.element);
  }

  /**
   * @param {SegmentTab["settings"]} settings
   * @param {string | undefined} blurred
   */
  showBackdrop({ backdrop, colour, ghost }, blurred) {
    const fills = { none: "", colour, blur: blurred ? `url(${blurred}) 0 0 / 100% 100%` : "" };
    this.#backdrop.style.background = fills[backdrop];
    this.frame.classList.toggle("ghostly", Boolean(ghost));
  }

  /** @param {string[]} paths */
  showOutlines(paths) {
    put(
      this.#clip,
      paths.map((d) => s("path", { d, "clip-rule": "evenodd" })),
    );
    this.#matted.hidden = true;
    this.#closeUp.use(null);
  }

  /**
   * @param {Matted} matted
   * @param {Source | null} closeUps
   */
  showMatted({ src, box }, closeUps) {
    this.showOutlines([]);
    this.#matted.src = src;
    this.#matted.style.cssText = this.areaOf(box);
    this.#matted.hidden = false;
    this.#closeUp.use(closeUps, () => this.image.naturalWidth / this.picture.width);
  }
}
