// The five-minute demo. No step names what is in the picture, which may be the visitor's own.

/**
 * @typedef {object} TourStep
 * @property {string} tab
 * @property {string} says
 * @property {import("../types.js").Values} [settings] They hold until the tour ends.
 * @property {string} [control] The one to point at.
 * @property {string} [command] It runs unless the visitor has a result of their own there.
 */

const turned = [
  { op: "horizontal_flip", p: 0.5 },
  { op: "rotate", p: 1, degrees: 30 },
  { op: "brightness", p: 1, amount: 0.2 },
];
const boxes = { view: "photo", model: "detr", method: "hard", tiles: false, hidden: [], lent: null };
const objects = { model: "objects", prompts: "", hidden: [] };

/** @type {TourStep[]} */
export const STEPS = [
  {
    tab: "overview",
    says: "This is one photo under five methods. Drop your own at any step, and the tour goes on with it.",
  },
  {
    tab: "augment",
    settings: { view: "gallery", steps: turned },
    control: "steps",
    says: "Random flips, turns and light make many training pictures of one, so a network learns the object and not the shot.",
  },
  {
    tab: "anchors",
    settings: { view: "pixel" },
    control: "sizes",
    says: "Many detectors start from fixed guesses, called anchors: a few shapes at every point. Click anywhere.",
  },
  {
    tab: "anchors",
    settings: { view: "label", threshold: 0.5 },
    control: "threshold",
    says: "Of thousands of anchors, only the green ones overlap an object enough to learn from it.",
  },
  {
    tab: "detect",
    settings: { ...boxes, score: 0.5, iou: 0.9 },
    control: "iou",
    says: "With nearly any overlap allowed, the detector boxes each object many times over.",
  },
  {
    tab: "detect",
    settings: { ...boxes, score: 0.8, iou: 0.5 },
    control: "iou",
    says: "Keeping only the best of each cluster leaves one box an object. That is NMS, and the network did not run again.",
  },
  {
    tab: "segment",
    settings: { ...objects, view: "masks", colour_by: "instance" },
    control: "opacity",
    says: "DeconvNet looks into each box, and marks its object pixel by pixel.",
  },
  {
    tab: "segment",
    settings: { ...objects, view: "cutout" },
    says: "Those masks become a cut-out with soft edges. Click to add a thing, and right-click to remove one.",
  },
  {
    tab: "style",
    settings: { showing: "picture" },
    command: "run",
    control: "style_weight",
    says: "The pixels themselves are optimised until they have the painting's strokes and the photo's shapes.",
  },
  {
    tab: "finetune",
    settings: { view: "classifier" },
    command: "train",
    control: "epochs",
    says: "A pretrained network learns new classes in seconds, and is scored on pictures that it never saw. Bring a zip of yours.",
  },
  {
    tab: "gan",
    settings: { view: "dcgan", nearest: true },
    control: "walk",
    says: "Nobody drew these faces: each grew from 100 random numbers. The inset is the nearest one that somebody did draw.",
  },
  {
    tab: "overview",
    says: "“Save report” takes all this home in one file, with sliders that still work. Now try a photo of your own.",
  },
];
