// What each layer's Gram matrix holds, as the texture that it alone gives.
import { pickChip } from "../../ui/parts.js";
import { drawPlates } from "../../ui/plates.js";

const SOURCES = /** @type {const} */ ([
  ["painting", "Of the painting"],
  ["photo", "Of your photo"],
]);

/** @type {import("../../types.js").MakeTab<import("../../protocol.js").StyleTab>} */
export const gramLesson = (stage) => ({
  draw({ settings: { lesson_of }, results: { lesson } }) {
    drawPlates(stage, lesson?.data, "set");
    stage.summary(
      lesson ? "Each grew from noise, to match one layer's Gram matrix" : "Growing five textures from noise…",
    );
    if (stage.changed("source", lesson_of)) {
      stage.footer(
        SOURCES.map(([source, label]) =>
          pickChip(label, source === lesson_of, () => stage.host.edit({ lesson_of: source })),
        ),
      );
    }
    return true;
  },
});
