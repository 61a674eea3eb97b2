// The page's own types. What crosses to the server is in protocol.d.ts.
import type { ControlInfo, Envelope, Handle, JobState, Lane, PictureInfo, Reply, UploadedFile } from "./protocol.js";
import type { Stage } from "./ui/stage.js";

export type Values = Record<string, any>;
export type Point = [number, number];
export type Box = [number, number, number, number];
export type Child = Node | string | number | false | null | undefined | Child[];

/** What an output gave, with the picture and the settings that made it. */
export interface Result<Data = any, Settings = Values> {
  /** A job's is its run, under which the server keeps what lies behind it. */
  id: string;
  tab: string;
  output: string;
  picture: string | null;
  settings: Settings;
  uses: Record<string, Handle>;
  /** Null for a job's, after a reload, until the server has sent it again. */
  data: Data;
  status: JobState["status"];
  revision: number;
  seconds: number;
  /** Whether the server has lost what lies behind it. */
  expired?: boolean;
}

/** One of protocol.d.ts's, such as `DetectTab`. */
export interface Contract {
  settings: object;
  outputs: object;
  calls: object;
  commands: string;
}

export type ShownResult<Data = any, Settings = Values> = Pick<
  Result<Data, Settings>,
  "data" | "settings" | "status" | "seconds"
> & {
  outdated: boolean;
};

/** All that a view may draw from, on the page and in a report. */
export interface Shown<T extends Contract = any> {
  picture: Omit<PictureInfo, "token">;
  settings: T["settings"];
  results: { [Name in keyof T["outputs"]]?: ShownResult<T["outputs"][Name], T["settings"]> };
  running: boolean;
}

/** What a view may ask for. In a report, only settings that need no server change. */
export interface Host<T extends Contract = any> {
  isReport: boolean;
  /** With `undo`, which says what was done, the change can be taken back. */
  edit(changes: Partial<T["settings"]>, undo?: string): void;
  /** One small step of the visitor's work, which Undo takes back without having been offered. */
  revise(changes: Partial<T["settings"]>): void;
  undo(): void;
  run(command: T["commands"]): void;
  /** Open another tab with these of its settings. */
  goTo(tab: string, changes: Values): void;
  /** Make it the shared picture, with these settings. */
  openPicture(picture: PictureInfo, changes: Partial<T["settings"]>): void;
  call<Name extends keyof T["calls"]>(name: Name, argument: unknown): Promise<T["calls"][Name]>;
  notify(text: string): void;
  /** For a script that `placesControls`. A report has its own. */
  control(name: keyof T["settings"]): HTMLElement | null;
  /** As if they were dropped on the page. */
  bring(files: File[]): void;
  startTour(): void;
}

export interface Widget<T extends Contract = any> {
  element: HTMLElement;
  update(shown: Shown<T>): void;
}

export interface Context<T extends Contract = any> {
  defaults: T["settings"];
  picture: string;
  isOpeningExample: boolean;
}

/** What a tab's index.js exports a maker of. */
export interface TabScript<T extends Contract = any> {
  /** False while what it needs has not come. */
  draw(shown: Shown<T>): boolean;
  /** Whether the view holds the tab's controls, and no panel does. */
  placesControls?: boolean;
  /** Changes that these settings call for. They are made, and it is asked again, before anything is drawn. */
  adjust?(settings: T["settings"], context: Context<T>): Partial<T["settings"]> | null;
  /** The visitor has brought a photo, which the view must come to show. */
  onPhoto?(settings: T["settings"]): unknown;
  /** The live figure of "How it works", which has a stage of its own. */
  lesson?: MakeTab<T>;
  widgets?: Record<string, (control: ControlInfo) => Widget<T>>;
  /** For its buttons. Each is given the presets of the tab's controls, by control and option. */
  actions?: Record<string, (presets: Record<string, Record<string, Values>>) => void>;
  /** Small print under the options of its choices, by control and option. */
  optionNotes?(shown: Shown<T>): Record<string, Record<string, string>>;
  /** The picture and settings on screen, if they are no result's. */
  liveFrame?(): { file: File; settings: Values } | null;
  /** What to save from the screen when the server has lost a download's result. */
  rescue?(): { href: string; name: string } | null;
  /** When another tab or picture is chosen. */
  leave?(): void;
}

export type MakeTab<T extends Contract = any> = (stage: Stage<T>) => TabScript<T>;

export type Reachability = "up" | "down" | "login";

/** The way to the server. Each method rejects if no reply comes. */
export interface Transport {
  queue(lane: Lane, envelope: Envelope, onReply: (reply: Reply) => void): Promise<Reply>;
  call(envelope: Envelope): Promise<Reply>;
  upload(files: File[], onProgress: (share: number) => void, signal: AbortSignal): Promise<UploadedFile[]>;
  probe(): Promise<Reachability>;
  /** Give up on every queued request. */
  abandon(): void;
}

export interface Notice {
  text: string;
  /** Null for one that shows on every tab. */
  tab: string | null;
  kind: "error" | "note";
  action?: { label: string; run(): void };
}

export interface Activity {
  text: string;
  done: number;
  stop?(): void;
}
