// Detections on the shared picture, or on the live camera.
import { LiveCamera } from "./live.js";
import { drawPhoto } from "./photo.js";

/** @import { DetectTab } from "../../protocol.js" */
/** @import { MakeTab } from "../../types.js" */

/** @type {MakeTab<DetectTab>} */
export const makeTab = (stage) => {
  const camera = new LiveCamera(stage);
  /** @type {unknown} */
  let toldOf = null;
  return {
    actions: { toggleCamera: (presets) => camera.toggle({ model: "ssd", ...presets.model.ssd }) },
    leave: () => camera.stop(),
    liveFrame: () => camera.shown(),

    draw({ picture, settings, results: { candidates, batch } }) {
      if (batch?.data.skipped.length && batch.data !== toldOf) {
        toldOf = batch.data;
        queueMicrotask(() => stage.host.notify(batch.data.skipped.join(" ")));
      }
      camera.settings = settings;
      if (settings.model !== "ssd") camera.stop();
      if (camera.video) return camera.draw(camera.video);
      if (candidates) drawPhoto(stage, picture, candidates, settings);
      return Boolean(candidates);
    },
  };
};
