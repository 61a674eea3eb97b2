// Detections on the shared picture, on the live camera, or over a data set.
import { nmsLesson } from "./lesson.js";
import { LiveCamera } from "./live.js";
import { drawPhoto } from "./photo.js";
import { lentScore, taughtScore } from "./scores.js";
import { SetView } from "./set.js";

/** @import { DetectTab } from "../../protocol.js" */
/** @import { MakeTab } from "../../types.js" */

/** @type {MakeTab<DetectTab>} */
export const makeTab = (stage) => {
  const [camera, set] = [new LiveCamera(stage), new SetView(stage)];
  return {
    actions: {
      toggleCamera: (presets) =>
        camera.toggle(camera.settings?.model === "taught" ? {} : { model: "ssd", ...presets.model.ssd }),
      teach: () => stage.host.goTo("finetune", { view: "detector" }),
    },

    adjust: (settings, context) => taughtScore(settings) ?? lentScore(settings, context),
    lesson: nmsLesson,

    leave: () => camera.stop(),
    liveFrame: () => camera.shown(),

    draw(shown) {
      const { picture, settings, results } = shown;
      camera.settings = settings;
      if (!["ssd", "taught"].includes(settings.model) || settings.view === "set") camera.stop();
      if (settings.view === "set") return set.draw(shown);
      stage.labels(null);
      if (camera.video) return camera.draw(camera.video);
      if (results.candidates) drawPhoto(stage, picture, results.candidates, settings);
      return Boolean(results.candidates);
    },
  };
};
