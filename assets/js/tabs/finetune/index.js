// A classifier to fine-tune, or a detector to label pictures for and to teach.
import { aboutHowLong } from "../../ui/parts.js";
import { classifierView } from "./classifier.js";
import { LabellingView } from "./labelling.js";
import { drawTeaching } from "./teaching.js";

/** @import { FinetuneTab } from "../../protocol.js" */
/** @import { MakeTab } from "../../types.js" */

/** @type {MakeTab<FinetuneTab>} */
export const makeTab = (stage) => {
  const [drawClassifier, labelling] = [classifierView(stage), new LabellingView(stage)];
  return {
    optionNotes: ({ results: { estimates, times } }) => ({
      depth: aboutHowLong(estimates?.data),
      quality: aboutHowLong(times?.data),
    }),

    draw(shown) {
      const { view, panel } = shown.settings;
      if (view === "classifier") return drawClassifier(shown);
      return panel === "label" && !stage.host.isReport ? labelling.draw(shown) : drawTeaching(stage, shown);
    },
  };
};
