// The SSD or a taught detector on the visitor's camera. A frame is sent only when the last is back, so a slow server drops frames.
import { asFile, closeCamera, openCamera, snapshot } from "../../ui/camera.js";
import { h, put } from "../../ui/dom.js";
import { Figure } from "../../ui/figure.js";
import { percent, stat } from "../../ui/parts.js";
import { outlines } from "./boxes.js";

/** @import { DetectTab, Shape } from "../../protocol.js" */
/** @import { Stage } from "../../ui/stage.js" */

const SENT_SIDE = 640;

export class LiveCamera {
  /** @type {HTMLVideoElement | null} */
  video = null;
  /** @type {(ReturnType<typeof snapshot> & { boxes: Shape[], rate: number, settings: DetectTab["settings"] }) | null} */
  frame = null;
  /** @type {DetectTab["settings"] | null} Those on screen, which the next frame is sent with. */
  settings = null;
  #isOpening = false;

  /** @param {Stage<DetectTab>} stage */
  constructor(stage) {
    this.stage = stage;
  }

  /** @param {Partial<DetectTab["settings"]>} forCamera The settings that it needs. */
  async toggle(forCamera) {
    const { host } = this.stage;
    if (this.#isOpening) return;
    if (this.video) {
      this.stop();
      return host.edit({});
    }
    this.#isOpening = true;
    const video = await openCamera(host.notify);
    this.#isOpening = false;
    if (!video) return;
    this.video = video;
    host.edit(forCamera);
    try {
      while (this.video === video) await this.#nextFrame(video);
    } catch (error) {
      this.stop();
      host.notify(/** @type {Error} */ (error).message);
    }
  }

  stop() {
    if (this.video) closeCamera(this.video);
    this.video = this.frame = null;
  }

  /** The frame whose boxes are on screen, for a download. */
  shown() {
    return (
      this.frame && {
        file: asFile(this.frame.src),
        settings: { ...this.frame.settings, tiles: false, hidden: [] },
      }
    );
  }

  /** @param {HTMLVideoElement} video */
  draw(video) {
    const { stage, frame } = this;
    if (!frame) return false;
    const view = stage.layout("camera", () => {
      const figure = new Figure({ width: frame.width, height: frame.height });
      figure.image.replaceWith(video);
      video.play().catch(() => {}); // it may be stopped before it starts
      return { figure, boxes: figure.layer(), children: figure.element };
    });
    put(view.boxes, outlines(frame.boxes, "kept"));
    view.figure.tag(
      frame.boxes.map(({ box, colour, label, score }) => ({ box, colour, text: `${label} ${percent(score)}` })),
    );
    stage.summary(
      h("span", { class: "lab-badge" }, "Live"),
      stat(frame.boxes.length, "found", "found"),
      stat(frame.rate.toFixed(1), "frames a second", "rate"),
    );
    stage.footer();
    return true;
  }

  /** @param {HTMLVideoElement} video */
  async #nextFrame(video) {
    const [began, taken, settings] = [performance.now(), snapshot(video, 0.85, SENT_SIDE), this.settings];
    const boxes = await this.stage.host.call("camera_frame", taken.src);
    if (!boxes || !settings) return new Promise((resolve) => setTimeout(resolve, 200));
    if (this.video !== video) return;
    this.frame = { ...taken, boxes, settings, rate: 1000 / (performance.now() - began) };
    this.draw(video);
  }
}
