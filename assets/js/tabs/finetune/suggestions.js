// A model's suggestions on the picture that is being labelled.
import { h, put } from "../../ui/dom.js";
import { rect } from "../../ui/figure.js";
import { percent } from "../../ui/parts.js";

/** @import { Shape, Suggestions } from "../../protocol.js" */
/** @import { Figure } from "../../ui/figure.js" */

/**
 * @param {Figure} figure
 * @param {{ accept(suggested: Shape): void, dismiss(suggested: Shape): void }} handlers
 * @returns {(suggested: Shape[]) => void} Shows these.
 */
export function suggestionLayer(figure, { accept, dismiss }) {
  const onpointerdown = (/** @type {Event} */ event) => event.stopPropagation(); // or it would start a box
  const [layer, tags] = [figure.layer(), figure.frame.appendChild(h("div", { class: "lab-handles", onpointerdown }))];

  /** @param {Shape} each */
  function tag(each) {
    const { box, label, score } = each;
    const title = `Model-labelled: ${label} ${percent(score)}. Click to accept`;
    return h(
      "span",
      { class: "lab-suggested", style: figure.placeOf(box[0], box[3]) },
      h("button", { title, onclick: () => accept(each) }, `✓ ${label}?`),
      h("button", { "aria-label": `Dismiss the suggested ${label}`, onclick: () => dismiss(each) }, "×"),
    );
  }

  return (suggested) => {
    put(
      layer,
      suggested.map(({ box, colour }) => rect(box, { class: "lab-box dashed", stroke: colour })),
    );
    put(tags, suggested.map(tag));
  };
}

/**
 * @param {Suggestions} all
 * @param {Shape[]} open Those that are neither accepted nor dismissed.
 */
export function describeSuggestions({ by, boxes }, open) {
  if (open.length) return `${by} suggests ${open.length}, model-labelled`;
  return boxes.length ? `${by} suggests no more` : `${by} finds nothing here`;
}
