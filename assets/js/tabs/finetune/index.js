// A classifier to fine-tune, or a detector to label pictures for and to teach.
import { aboutHowLong } from "../../ui/parts.js";
import { drawPlates } from "../../ui/plates.js";
import { classifierView } from "./classifier.js";
import { LabellingView } from "./labelling.js";
import { drawTeaching } from "./teaching.js";

/** @import { FinetuneTab } from "../../protocol.js" */
/** @import { MakeTab } from "../../types.js" */

/** @type {MakeTab<FinetuneTab>} */
export const makeTab = (stage) => {
  const [drawClassifier, labelling] = [classifierView(stage), new LabellingView(stage)];
  let hasModel = false;
  return {
    // With nothing of the visitor's here, a photo would get no answer.
    onPhoto({ view, archive, added }) {
      if (view === "classifier" && !hasModel && !archive && !added.length) stage.host.goTo("overview", {});
    },

    lesson: (sheet) => ({
      draw({ results: { lesson } }) {
        if (lesson) drawPlates(sheet, lesson.data, "maps");
        sheet.summary("What the pretrained network already sees in your photo");
        return Boolean(lesson);
      },
    }),

    optionNotes: ({ results: { estimates, times } }) => ({
      depth: aboutHowLong(estimates?.data),
      quality: aboutHowLong(times?.data),
    }),

    draw(shown) {
      const { view, panel } = shown.settings;
      hasModel = Boolean(shown.results.model) || shown.running;
      if (view === "classifier") return drawClassifier(shown);
      return panel === "label" && !stage.host.isReport ? labelling.draw(shown) : drawTeaching(stage, shown);
    },
  };
};
