// The shapes that the page's modules share.

type Context = CanvasRenderingContext2D;
/** A context that draws in a picture's pixels. `scale` is screen pixels to one. */
type Layer = { context: Context; view: Size; scale: number };
/** A mask's outline, in the mask's own pixels. `box` is x0, y0, x1, y1. */
type Shape = Size & { path: Path2D; box: number[]; tips: number[][] };
/** `side` is the longer side that was asked for. */
type Picture = { frame: number; side: number; bitmap?: ImageBitmap; error?: string };
type Bitmaps = { pictures: Map<number | Side, ImageBitmap> };
type Gesture = EditContext & { kind: string; points: Point[]; size: number; token?: string };
type Zoom = { zoom: number; x: number; y: number };

type Action = [label: string, keys: string[], run: (key: string) => unknown, icon?: import("./dom.js").IconName];
type ActionGroups = Record<string, Record<string, Action>>;
type Buttons = Record<string, HTMLButtonElement>;

type Entry<E> = { edit: E; selection: string | null; order: number };
type Tab = import("./state.js").TabState<object, object> & { outbox?: { entries: unknown[]; trouble: string } };
type TakeLink = {
  take_id: number;
  place?: Partial<import("./annotate/defaults.js").Place>;
  notice?: string;
  comments?: boolean;
};

interface TabEvents
  extends Record<
    | "change"
    | "sheet"
    | "list"
    | "window"
    | "guides"
    | "cancel"
    | "take"
    | "jump"
    | "rows"
    | "rename"
    | "moment"
    | "filter"
    | "cases"
    | "tiles"
    | "go",
    void
  > {
  say: { text: string; error: boolean };
  refused: Edit & { error: string };
  pin: { view_id: number; point: Point };
  run: RunOverview;
  detector: DetectorOverview;
}

/** Its times are seconds since playback began. */
interface Player {
  show(time: number): unknown;
  nextAfter(time: number): number;
  hasEnded(time: number): boolean;
}

interface WindowEventMap {
  "crossview:take": CustomEvent<TakeLink>;
  "crossview:queue": Event;
}

/** What tests and benchmarks reach the scripts through. */
interface HTMLElement {
  session?: Tab;
  pane?: object;
}

interface Chart {
  removeAllListeners(name: string): void;
  on(name: "plotly_click", listener: (click: { points: { customdata?: Filter }[] }) => void): void;
  on(name: "plotly_selected", listener: (selection?: { range?: Record<string, number[]> }) => void): void;
}

declare const Plotly: { react(element: HTMLElement, data: object[], layout: object, config: object): Promise<Chart> };
