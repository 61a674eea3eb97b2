// Made by `make types` from components/page/protocol.py and the tabs. Do not edit.

export interface AddPicture {
  kind: "AddPicture";
  file: UploadedFile;
}

export interface Advice {
  score: number;
  iou: number;
  precision: number;
  recall: number;
  f1: number;
  trust: Trust | null;
}

export interface Anchored {
  at_pixel: AtPixel;
  sizes: string;
}

export interface AtPixel {
  count: number;
  point: [number, number];
  anchors: Array<PixelAnchor>;
}

export interface Boxed {
  kind: "Boxed";
  keep: boolean;
  box: [number, number, number, number];
  label: string;
}

export interface ButtonNode {
  kind: "ButtonNode";
  label: string;
  when: Record<string, Array<string | boolean>>;
  edits: Record<string, any> | null;
  command: string | null;
  action: string | null;
  primary: boolean;
}

export interface Call {
  kind: "Call";
  tab: string;
  name: string;
  picture: string | null;
  settings: Record<string, any>;
  uses?: Record<string, Handle>;
  argument?: any;
  files?: Array<UploadedFile>;
}

export interface Candidate {
  box: [number, number, number, number];
  label: string;
  colour: string;
  score: number;
  outcomes: Array<[number, number, number, number]>;
  origin: Origin | null;
}

export interface Catalogue {
  operations: Record<string, OperationInfo>;
  presets: Record<string, Array<Record<string, string | number>>>;
}

export interface Changes {
  set: Record<string, any>;
  append: Record<string, any>;
}

export interface CheckTokens {
  kind: "CheckTokens";
  tokens: Array<string>;
}

export interface ClassCount {
  original: string;
  name: string;
  count: number;
  colour: string;
}

export interface ClassPicture {
  key: string;
  file: string;
  src: string;
  is_held_out: boolean;
}

export interface ClassScore {
  label: string;
  colour: string;
  iou: number;
}

export interface Classes {
  is_example: boolean;
  understood: Understood;
  classes: Array<OwnClass>;
}

export interface Classified {
  is_like_a_class: boolean;
  may_answer_anything: boolean;
  probabilities: Array<[string, number]>;
  heat: string;
}

export interface ClearWork {
  kind: "ClearWork";
}

export interface Click {
  kind: "Click";
  keep: boolean;
  point: [number, number];
}

export interface CloseUp {
  kind: "CloseUp";
  token: string;
  part: Part;
}

export interface Cloud {
  real: Array<Array<number>>;
  extent: number;
}

export interface CommandInfo {
  name: string;
  output: string;
  continues: Array<string>;
  interrupts: boolean;
  automatic: boolean;
}

export interface ControlInfo {
  name: string;
  label: string;
  default: any;
  widget: string;
  range: Range | null;
  options: Array<[string, string]>;
  hint: string;
  when: Record<string, Array<string | boolean>>;
  outdates: Array<string>;
  separates: boolean;
  per_picture: boolean;
  token: "files" | "picture" | null;
  presets: Record<string, Record<string, any>>;
  then: string | null;
  mirror: [string, string] | null;
  private: boolean;
}

export interface ControlNode {
  kind: "ControlNode";
  name: string;
}

export interface Coverage {
  sizes: string;
  ratios: string;
  shapes: Array<[number, number]>;
  coverage: number;
  mean_iou: number;
}

export interface Describe {
  kind: "Describe";
  token: string;
}

export interface Download {
  url: string;
}

export interface DownloadNode {
  kind: "DownloadNode";
  name: string;
  label: string;
  when: Record<string, Array<string | boolean>>;
  output: string;
  saves: string | null;
}

export interface DrawnBox {
  box: [number, number, number, number];
  label: string;
}

export interface Envelope {
  id: string;
  owner: string;
  request: Query | Run | Receive | Export | AddPicture | Sort | QuickQuery | Call | GetStatus | Describe | CloseUp | CheckTokens | Recall | Stop | OpenLink | ClearWork;
}

export interface Epoch {
  loss: number;
  held_out_loss: number;
  accuracy: number;
}

export interface Example {
  token: string;
  thumbnail: string;
}

export interface Export {
  kind: "Export";
  tab: string;
  name: string;
  picture: string | null;
  settings: Record<string, any>;
  uses?: Record<string, Handle>;
  argument?: any;
  files?: Array<UploadedFile>;
}

export interface Fault {
  message: string;
  expired: string | null;
  is_awaited: boolean;
}

export interface FeatureMap {
  columns: number;
  rows: number;
  sizes: Array<number>;
  count: number;
  colour: string;
  first_cell: Array<[number, number, number, number]>;
}

export interface Fitted {
  count: number;
  boxes: Array<[number, number]>;
  before: Coverage;
  after: Coverage;
  labels: Understood | null;
}

export interface Focus {
  kind: string | null;
  size: string | null;
  label: string | null;
  cell: [string, string] | null;
}

export interface Gallery {
  original: Tile;
  samples: Array<Tile>;
  labels: Understood | null;
}

export interface GetStatus {
  kind: "GetStatus";
}

export interface GroupNode {
  kind: "GroupNode";
  title: string | null;
  when: Record<string, Array<string | boolean>>;
  children: Array<ControlNode | ButtonNode | StopNode | UploadNode | DownloadNode | NoteNode | GroupNode>;
}

export interface Handle {
  run: string;
  revision: number;
}

export interface HeldOut {
  path: string;
  name: string;
  width: number;
  height: number;
  src: string;
  boxes: Array<Shape>;
}

export interface JobState {
  status: "finished" | "running" | "stopped" | "waiting";
  data: any;
  settings: Record<string, any>;
  revision: number;
  done: number;
  doing: string;
  seconds: number;
  seconds_left: number | null;
  place: number | null;
  is_extra: boolean;
}

export interface Labelling {
  levels: Array<FeatureMap>;
  truth: Array<Shape>;
  positives: Array<Positive>;
  heat: Array<Array<number>>;
  labels: Understood | null;
}

export interface LayerImage {
  name: string;
  shape: Array<number>;
  src: string;
}

export interface Learned {
  samples: Array<Array<number>>;
  field: Array<Array<number>>;
  distance: number;
  history: Array<Losses>;
}

export interface Lent {
  score: number;
  picture: string | null;
}

export interface Link {
  tab: string | null;
  picture: string | null;
  settings: Record<string, any>;
  notices: Array<string>;
}

export interface ListedPicture {
  index: number;
  name: string;
  width: number;
  height: number;
  labelled: boolean;
}

export interface Looks {
  first_boxes: Array<Candidate> | null;
  candidates: Array<Candidate> | null;
  score: number;
  regions: Array<Region> | null;
  painted: string | null;
  why_unpainted: string | null;
}

export interface Losses {
  step: number;
  generator: number;
  discriminator: number;
}

export interface Manifest {
  build: string;
  tabs: Array<TabInfo>;
  examples: Array<Example>;
  paintings: Array<string>;
  link_version: number;
  picture_bytes: number;
  upload_bytes: number;
  address: string | null;
}

export interface Match {
  name: string;
  objects: number;
  found_as: string;
}

export interface Matted {
  src: string;
  box: [number, number, number, number];
  blurred: string;
}

export interface Misjudged {
  src: string;
  truth: number;
  predicted: number;
  probability: number;
}

export interface Network {
  layers: Array<LayerImage>;
  patch: Patch;
  corner_colours: Array<string>;
}

export interface NoteNode {
  kind: "NoteNode";
  text: string;
  when: Record<string, Array<string | boolean>>;
}

export interface Offer {
  print: Print;
  seconds: number | null;
}

export interface OpenLink {
  kind: "OpenLink";
  query: string;
}

export interface OperationInfo {
  title: string;
  group: string;
  parameters: Array<Parameter>;
}

export interface Origin {
  map: number;
  cell: [number, number];
  anchor: Array<number>;
  offsets: Array<number>;
}

export interface OutputInfo {
  name: string;
  is_job: boolean;
  lane: "export" | "job" | "light" | "model";
  heavy_when: Record<string, Array<string | boolean>> | null;
  when: Record<string, Array<string | boolean>>;
  per_picture: boolean;
  uses: Array<string>;
  volatile: boolean;
  reported: boolean;
  asked: "at the end" | "in report" | "meanwhile";
  quick: boolean;
  after: string | null;
}

export interface OwnClass {
  name: string;
  count: number;
  folders: Array<string>;
  pictures: Array<ClassPicture>;
}

export interface OwnDetector {
  classes: Array<TaughtClass>;
  score: number;
  ap50: number | null;
  features: Array<string>;
  origin: string;
  teaching: Teaching | null;
}

export interface OwnModel {
  classes: Array<string>;
  origin: string;
  training: Training | null;
}

export interface Painted {
  src: string;
  size: [number, number];
  losses: Array<Array<number>>;
  seconds: number;
  paintings: Array<Painting>;
}

export interface Painting {
  title: string;
  src: string;
  is_shipped: boolean;
}

export interface Parameter {
  name: string;
  label: string;
  default: number;
  range: Range;
}

export interface Part {
  box: [number, number, number, number];
  scale: number;
}

export interface Patch {
  layer: string;
  channel: number;
  corner: [number, number];
  values: Array<Array<number>>;
  pooled: Array<Array<number>>;
  switches: Array<Array<number>>;
  unpooled: Array<Array<number>>;
}

export interface Photo {
  index: number;
  key: string;
  name: string;
  width: number;
  height: number;
  boxes: Array<DrawnBox> | null;
}

export interface Photos {
  credit: string | null;
  understood: Understood;
  photos: Array<Photo>;
  classes: Array<string>;
}

export interface PictureInfo {
  token: string;
  name: string;
  width: number;
  height: number;
  src: string;
}

export interface PixelAnchor {
  size: number;
  ratio: number;
  box: [number, number, number, number];
  colour: string;
}

export interface Plate {
  title: string;
  note: string;
  src: string;
}

export interface Positive {
  level: number;
  truth: number;
  forced: boolean;
  iou: number;
  box: Array<number>;
  offsets: Array<number>;
}

export interface Poster {
  src: string;
  print: Print;
}

export interface Print {
  size: [number, number];
  centimetres: [number, number];
}

export interface Query {
  kind: "Query";
  tab: string;
  name: string;
  picture: string | null;
  settings: Record<string, any>;
  uses?: Record<string, Handle>;
  argument?: any;
  files?: Array<UploadedFile>;
}

export interface QuickQuery {
  kind: "QuickQuery";
  tab: string;
  name: string;
  picture: string | null;
  settings: Record<string, any>;
  uses?: Record<string, Handle>;
  argument?: any;
  files?: Array<UploadedFile>;
}

export interface Range {
  low: number;
  high: number;
  step: number;
}

export interface Recall {
  kind: "Recall";
  run: string;
}

export interface Receive {
  kind: "Receive";
  tab: string;
  name: string;
  picture: string | null;
  settings: Record<string, any>;
  uses?: Record<string, Handle>;
  argument?: any;
  files?: Array<UploadedFile>;
}

export interface Region {
  box: [number, number, number, number];
  label: string;
  score: number;
  colour: string;
  own_colour: string;
  path: string;
  unmerged_path: string;
  area: number;
}

export interface Reply {
  id: string;
  value: any;
  fault: Fault | null;
  last: boolean;
}

export interface Run {
  kind: "Run";
  tab: string;
  name: string;
  picture: string | null;
  settings: Record<string, any>;
  uses?: Record<string, Handle>;
  argument?: any;
  files?: Array<UploadedFile>;
}

export interface Scored {
  set_key: string;
  is_example: boolean;
  credit: string | null;
  understood: Understood;
  pictures: Array<ListedPicture>;
  classes: Array<ScoredClass>;
  kinds: Array<string>;
  sizes: Array<string>;
  columns: Record<string, string>;
  matches: Array<Match>;
  detector_classes: Array<string>;
  lacking: Array<string>;
  by_name: Record<string, any> | null;
  f1: Array<Array<number>> | null;
  goals: Array<[string, string]>;
  advice: Record<string, Advice | null>;
  default_score: number;
}

export interface ScoredClass {
  name: string;
  colour: string;
  ap: Array<number | null>;
  ap50: Array<number | null>;
}

export interface Scores {
  numbering: string;
  classes: Array<ClassScore>;
  errors: Record<string, string>;
}

export interface Searched {
  tried: number;
  total: number;
  lacks: string | null;
}

export interface Segmented {
  regions: Array<Region>;
  others: Record<string, Array<Region>>;
  network: Network | null;
  scores: Scores | null;
  subject: Array<Boxed>;
}

export interface Selection {
  paths: Array<string>;
  with_sam: boolean;
  why_not_sam: string;
}

export interface Setup {
  paintings: Array<Painting>;
  estimates: Record<string, number | null>;
  posters: Record<string, Offer>;
}

export interface Shape {
  box: [number, number, number, number];
  label: string;
  score: number;
  colour: string;
}

export interface Sort {
  kind: "Sort";
  files: Array<UploadedFile>;
}

export interface Spread {
  low: number;
  middle: number;
  high: number;
}

export interface Sprites {
  samples: Array<string>;
  nearest: Array<string>;
  snapshots: Array<[number, string]>;
}

export interface Status {
  instance: string;
  build: string;
  device: string;
  precision: string;
  why_not_cuda: string;
  warming: boolean;
  loading: string;
  failed: Array<string>;
}

export interface Stop {
  kind: "Stop";
  run: string;
}

export interface StopNode {
  kind: "StopNode";
}

export interface Strength {
  weight: number;
  src: string;
}

export interface Stroke {
  kind: "Stroke";
  keep: boolean;
  points: Array<[number, number]>;
  radius: number;
}

export interface Suggestions {
  key: string;
  by: string;
  boxes: Array<Shape>;
}

export interface TabInfo {
  name: string;
  title: string;
  purpose: string;
  help: string;
  controls: Array<ControlInfo>;
  outputs: Array<OutputInfo>;
  commands: Array<CommandInfo>;
  panel: Array<ControlNode | ButtonNode | StopNode | UploadNode | DownloadNode | NoteNode | GroupNode>;
  downloads: Array<DownloadNode>;
  reopeners: Array<ControlNode | ButtonNode | StopNode | UploadNode | DownloadNode | NoteNode | GroupNode>;
}

export interface Target {
  box: [number, number, number, number];
  label: string;
  colour: string;
  path: string;
}

export interface Taught {
  run: string;
  score: number;
}

export interface TaughtClass {
  name: string;
  colour: string;
  ap50: number | null;
}

export interface Teaching {
  trained_on: number;
  held_out: number;
  losses: Array<[number, number, number]>;
  curve: Array<[number, number]>;
  pictures: Array<HeldOut>;
  caveat: string | null;
  notes: Array<string>;
}

export interface Tile {
  src: string;
  width: number;
  height: number;
  drawn: Array<string>;
  targets: Array<Target>;
}

export interface Training {
  epochs: Array<Epoch>;
  scratch: Array<Epoch>;
  held_out: number;
  confusion: Array<Array<number>>;
  mistakes: Array<Misjudged>;
  notes: Array<string>;
}

export interface Trust {
  score: Spread;
  iou: Spread;
  gain: Spread;
  precision: Spread;
  recall: Spread;
}

export interface Understood {
  formats: Array<string>;
  pictures: number;
  boxes: number | null;
  classes: Array<ClassCount>;
  unlisted_classes: number;
  splits: Record<string, number>;
  notes: Array<string>;
  problem: string | null;
  may_be_renamed: boolean;
}

export interface Upload {
  token: string;
  name: string;
}

export interface UploadNode {
  kind: "UploadNode";
  name: string;
  label: string;
  when: Record<string, Array<string | boolean>>;
  many: boolean;
  command: string | null;
  edits: Record<string, any>;
  needs: string | null;
  folder: boolean;
  drops: Array<"classes" | "labelled" | "labels" | "pictures" | "recipe" | "photo">;
  most_pictures: number | null;
}

export interface UploadedFile {
  path: string;
  name: string;
}

export interface Varied {
  samples: Array<Tile>;
  steps: Array<Record<string, string | number>>;
}

export interface Answers {
  Query: any;
  Run: JobState;
  Receive: Changes;
  Export: Download;
  AddPicture: PictureInfo;
  Sort: "classes" | "labelled" | "labels" | "pictures" | "recipe";
  QuickQuery: any;
  Call: any;
  GetStatus: Status;
  Describe: PictureInfo;
  CloseUp: string;
  CheckTokens: Array<string>;
  Recall: JobState;
  Stop: null;
  OpenLink: Link;
  ClearWork: null;
}

export type Lane = "export" | "job" | "light" | "model";

export type Node = ControlNode | ButtonNode | StopNode | UploadNode | DownloadNode | NoteNode | GroupNode;

export type Queued = Query | Run | Receive | Export | AddPicture | Sort;

export type Direct = QuickQuery | Call | GetStatus | Describe | CloseUp | CheckTokens | Recall | Stop | OpenLink | ClearWork;

export interface OverviewTab {
  settings: {
    learning: boolean;
    strength: number;
    anchor_size: number;
    x: number | null;
    y: number | null;
    iou: number;
    style_weight: number;
    opacity: number;
  };
  outputs: {
    varied: Varied;
    anchored: Anchored;
    looks: Looks;
  };
  calls: Record<never, never>;
  commands: "look" | "carry_on";
}

export interface AugmentTab {
  settings: {
    learning: boolean;
    view: "gallery" | "sweep";
    swept: "random_resized_crop" | "random_crop" | "center_crop" | "resize" | "rotate" | "translate" | "scale" | "shear" | "perspective" | "brightness" | "contrast" | "saturation" | "hue" | "posterize" | "solarize" | "blur" | "sharpen" | "noise" | "jpeg" | "erasing" | "rand_augment";
    steps: Array<Record<string, string | number>>;
    seed: number;
    labels: "none" | "boxes" | "masks" | "upload";
    label_files: string;
    any_name: boolean;
    renamed: Record<string, string>;
    mask_form: "polygons" | "rle";
    size: number;
    count: number;
  };
  outputs: {
    gallery: Gallery;
    catalogue: Catalogue;
    lesson: Array<Plate>;
  };
  calls: Record<never, never>;
  commands: never;
}

export interface AnchorsTab {
  settings: {
    learning: boolean;
    view: "pixel" | "levels" | "label" | "fit";
    x: number | null;
    y: number | null;
    sizes: string;
    ratios: string;
    threshold: number;
    heat: boolean;
    boxes: Array<DrawnBox> | null;
    label_files: string;
    any_name: boolean;
    renamed: Record<string, string>;
    use_taught: boolean;
    taught: Taught | null;
    data: string;
    yolo_size: string;
    levels: string;
    preset: "classic" | "d2l" | "ssd300";
  };
  outputs: {
    pixel: AtPixel;
    levels: Array<FeatureMap>;
    label: Labelling;
    fit: Fitted;
  };
  calls: Record<never, never>;
  commands: never;
}

export interface DetectTab {
  settings: {
    learning: boolean;
    view: "photo" | "set";
    set_files: string;
    set_labels: string;
    model: "detr" | "ssd" | "owlvit" | "taught" | "predictions";
    prompts: string;
    taught: Taught | null;
    scored_for: string;
    lent: Lent | null;
    predictions: string;
    set_picture: string;
    score: number;
    iou: number;
    hidden: Array<string>;
    matching: Record<string, string>;
    focus: Focus | null;
    panel: "thresholds" | "classes" | "errors";
    goal: "f1" | "50" | "60" | "70" | "75" | "80" | "85" | "90" | "95" | "98" | "99";
    method: "hard" | "linear" | "gaussian" | "diou";
    per_class: boolean;
    tiles: boolean;
    ghosts: boolean;
    lesson_model: "ssd" | "detr";
  };
  outputs: {
    candidates: Array<Candidate>;
    searched: Searched;
    scored: Scored | null;
    stills: Record<string, string>;
    lesson: Array<Candidate>;
  };
  calls: {
    camera_frame: Array<Shape> | null;
    close_up: string;
    thumbnails: Record<string, string>;
    set_picture: PictureInfo;
  };
  commands: "search" | "carry_on";
}

export interface StyleTab {
  settings: {
    learning: boolean;
    lesson_of: "painting" | "photo";
    painting: string;
    own_paintings: Array<Upload>;
    content_weight: number;
    style_weight: number;
    quality: "draft" | "standard" | "fine";
    poster_size: "2048" | "3072" | "4096";
    showing: "picture" | "poster";
    protect: number;
    region: "all" | "objects" | "background";
    keep_colours: boolean;
    steps: Array<Boxed | Click | Stroke> | null;
    refine: boolean;
    edges: "auto" | "soft" | "crisp";
    use_taught: boolean;
    taught: Taught | null;
    stroke: number;
    smoothness: number;
    second: string;
    blend: number;
    size: number;
    network: "vgg16" | "vgg19";
    seed: number;
  };
  outputs: {
    setup: Setup;
    picker: Record<string, Painting>;
    painted: Painted;
    strip: Array<Strength>;
    poster: Poster;
    lesson: Array<Plate>;
  };
  calls: {
    close_up: string;
  };
  commands: "run" | "finish" | "carry_on" | "from_strip" | "strip" | "poster";
}

export interface SegmentTab {
  settings: {
    learning: boolean;
    view: "masks" | "cutout" | "compare" | "inside" | "score";
    steps: Array<Boxed | Click | Stroke> | null;
    tool: "add" | "remove" | "brush" | "erase";
    brush: number;
    backdrop: "none" | "colour" | "blur";
    colour: string;
    ghost: boolean;
    model: "objects" | "street";
    prompts: string;
    score: number;
    detect_model: "detr" | "ssd" | "owlvit" | "taught" | "predictions";
    detect_prompts: string;
    detect_score: number;
    taken_over: string;
    opacity: number;
    truth: string;
    numbering: "auto" | "ours" | "voc";
    boxes: Array<DrawnBox>;
    removed: Array<[number, number, number, number]>;
    chosen: number;
    hidden: Array<string>;
    edges: "auto" | "soft" | "crisp";
    refine: boolean;
    detector: boolean;
    use_taught: boolean;
    taught: Taught | null;
    colour_by: "class" | "instance";
    outlines: boolean;
    mask_form: "polygons" | "rle";
  };
  outputs: {
    masks: Segmented;
    selection: Selection;
    matted: Matted;
    lesson: Network;
  };
  calls: {
    close_up: string;
  };
  commands: never;
}

export interface FinetuneTab {
  settings: {
    learning: boolean;
    view: "classifier" | "detector";
    imagenet: boolean;
    archive: string;
    added: Array<Upload>;
    renamed: Record<string, string>;
    left_out: Array<string>;
    depth: "head" | "block" | "stage" | "all";
    epochs: number;
    class_name: string;
    backbone: "resnet18" | "resnet50";
    rate: number;
    augment: boolean;
    scratch: boolean;
    seed: number;
    recipe: Array<Record<string, string | number>>;
    photos: Array<Upload>;
    drawn: Record<string, Array<DrawnBox>>;
    box_names: Record<string, string>;
    box_classes: Array<string>;
    photo: string;
    panel: "label" | "training";
    quality: "quick" | "standard" | "thorough";
    suggest: "model" | "name" | "none";
    wanted: string;
    teach_seed: number;
    teach_augment: boolean;
    teach_recipe: Array<Record<string, string | number>>;
  };
  outputs: {
    lesson: Array<Plate>;
    model: OwnModel;
    classes: Classes;
    estimates: Record<string, number>;
    prediction: Classified | null;
    detector: OwnDetector;
    photos: Photos;
    times: Record<string, number>;
    suggestions: Suggestions | null;
  };
  calls: {
    close_up: string;
    thumbnails: Record<string, string>;
    as_picture: PictureInfo | null;
    colours: Record<string, string>;
  };
  commands: "train" | "open" | "teach" | "open_detector";
}

export interface GanTab {
  settings: {
    learning: boolean;
    view: "dcgan" | "points";
    walk: number;
    start: number;
    end: number;
    count: number;
    nearest: boolean;
    seed: number;
    cloud: "ring" | "blobs" | "moons" | "spiral" | "gaussian";
    points_seed: number;
    steps: number;
    rate: number;
  };
  outputs: {
    sprites: Sprites;
    walk: Array<string>;
    cloud: Cloud;
    learned: Learned;
    lesson: Array<Plate>;
  };
  calls: Record<never, never>;
  commands: "train";
}
