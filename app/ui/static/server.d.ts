// What the routes in app/ui/api take and send.

type Point = [x: number, y: number];
type Size = { width: number; height: number };
type Named = { id: number; name: string };
type MenuItem = { name: string; label: string };
type Rle = { size: [height: number, width: number]; counts: string };
type Figure = {
  data: object[];
  layout: { meta?: Record<string, string>; shapes?: object[]; xaxis?: object; yaxis?: object };
};
type Project = { key: string; account: string | null; author: string; role: string; lifetime: string | null };
type Edit = { token: string; kind: string; points?: Point[] };
type Outcome = { selected: number | null; notice: string; conflict: boolean };
type Versions = { project: string; jobs: string };

interface Job {
  id: number;
  label: string;
  done: number;
  total: number | null;
  seconds_left: number | null;
  ended_ago: number | null;
  ticket: string | null;
  error: string | null;
  result: string | null;
  running: boolean;
  saves: boolean;
  long: boolean;
  own: boolean;
  ahead: boolean;
}

// Annotate

type View = Named & Size & { role: "ego" | "exo"; frame_count: number };
type Neighbours = { previous: number | null; next: number | null };
type Extent = { start: number; end: number };
type Take = Named & Neighbours & Extent & { views: View[]; layout: string; first_label: number | null };
type ObjectClass = Named & { supercategory: string; colour: string; key: string | null };
type Attribute = Named & { kind: "choice" | "flag" | "text"; choices: string[]; class_ids: number[] };
type ListedClass = ObjectClass & { removed: boolean; objects: number };
type ListedAttribute = Attribute & { removed: boolean };
type WholeLists = { classes: ListedClass[]; attributes: ListedAttribute[] };
type ClassList = { version: number; classes: ObjectClass[]; attributes: Attribute[] };
type Span = [start: number, end: number];
type ValueContent = { attribute_id: number; value: string | boolean; start: number | null; end: number | null };
type AttributeValue = ValueContent & { id: number; view_id: number | null; author: string };
type QueueItem = { take_id: number; object_id: number; view_id: number | null; time: number | null };
type Queue = { objects: number; takes: number; newest_prelabelled: number | null; item: QueueItem | null };
type Mark = "accepted" | "not_visible" | "suggested" | "suggested_not_visible" | "doubtful";
type Opinion = { matcher: string; view_id: number; visible: boolean; score: number; mask: Rle };
type Frames = Record<number, number>;
type Jump = "labelled" | "unlabelled" | "doubtful";
type Snap = { every: number; pixel: number };
type Move = { time?: number; snap?: Snap; since?: number; step?: number; jump?: Jump; forwards?: boolean };
type Position = { take_id: number; time: number; lead: number | null };
type EditContext = { take_id: number | null; view_id: number; frames: Frames; hidden: number[]; seen: number };

type Guide = { kind: "spot" | "curve" | "out_of_view"; lines: Point[][]; reach: number };
type Expected = { origin: string; summary: string; warning: string | null; guides: Record<number, Guide> };

interface TakeObject extends Named, Record<"description" | "colour" | "label", string> {
  named_by: string | null;
  described_by: string | null;
  class: (Named & { by: string | null; suggested: boolean }) | null;
  ranking?: [class_id: number, chance: number][];
}

interface MaskVersion {
  revision: number;
  mark: Mark;
  how: string;
  author: string;
  model: string | null;
  score: number | null;
  rle: Rle | null;
  reason?: string;
}

interface Mask extends MaskVersion {
  object_id: number;
  view_id: number;
  alternatives?: (Rle & { score: number; chance?: number })[];
  choice?: number | null;
}

interface Contents {
  revision: number;
  objects: TakeObject[];
  masks: Mask[];
  undo: string | null;
  redo: string | null;
  assignee: string | null;
  status: string;
  selected: number | null;
  targets: Record<number, Record<string, number | null>>;
  notices: string[];
  removed: boolean;
  layout: string;
  values: AttributeValue[];
  list_version: number;
  comments_version: number;
}

interface Moment {
  time: number;
  next_time: number;
  frames: Frames;
  behind: Record<number, number>;
  in_step: Record<number, Frames>;
  contents: Contents;
  nearby: (Mask & { frame: number })[];
  errors: Record<number, string>;
  notice: string;
}

interface MaskChange extends Omit<Edit, "token"> {
  object_id?: number | null;
  size?: number;
  sight?: number[];
  only_here?: boolean;
  pointed?: boolean;
  overrule?: boolean;
  by?: number;
  index?: number;
  start?: number | null;
  end?: number | null;
  views?: number[];
  looked_at?: number[];
  text?: string;
  was?: string;
  revision?: number;
  mode?: string;
  classes?: Record<number, number>;
  class_id?: number | null;
  attribute_id?: number;
  value?: string | boolean;
  value_id?: number;
  span?: number[] | null;
  other_id?: number;
  keep?: string | null;
  along_track?: boolean;
  holes?: number;
  specks?: number;
}

type SheetRequest = { object_id: number; every: number | null };
type SheetDoubt = { view_id: number; first: number; last: number; reason: string };
type SheetIndex = Record<"revision" | "every", number> & {
  numbers: number[];
  doubts: SheetDoubt[];
  counts: Record<string, number>;
};
type SheetColumn = Extent & { number: number; cells: SheetCell[] };
type CropPlace = { view_id: number; frame: number; window: [left: number, top: number, width: number, height: number] };
type SheetCell = CropPlace & { time: number; revision: number; mark: Mark; rle: Rle | null; others: number };

// Imitation. "span" is the imitation's side, and "demo_span" the demonstration's.

type Side = "span" | "demo_span";
type Times = Record<Side, number>;
type StepKind = "ok" | "wrong" | "missed" | "extra" | "out_of_order" | "uncertain";
type Video = { name: string; length: number; interval: number; take_id: number; view_id: number };
type PairMoment = { times: Times; take_times: Times; frames: Times; errors: Partial<Record<Side, string>> };

type Pin = { time: number; demo_time: number };
type Row = Record<"text" | "start" | "end" | "order" | "needs" | "name", string>;
type StepListing = { rows: Row[]; notes: string[] };
type Example = Named & { state: string; accepted: string };
type Procedure = {
  name: string;
  rows: Row[];
  revision: number;
  credit: string;
  naming: { sentence: string; is_download: boolean } | null;
  examples: Example[];
};

interface Evidence extends Record<"box" | "demo_box", number[] | null> {
  reason: string;
  time: number | null;
  demo_time: number | null;
}

interface Step extends Record<Side, number[] | null> {
  id: number;
  above: StepKind;
  below: StepKind;
  text: string;
  demo_text: string | null;
  author: string;
  accepted: boolean;
  model: string | null;
  error_score: number | null;
  evidence: Evidence | null;
  number: number | null;
  named_by: string | null;
  swapped: boolean;
}

interface Comparison extends Named, Neighbours {
  videos: Record<Side, Video>;
  steps: Step[];
  pins: Pin[];
  most_doubtful: number | null;
  credit: string;
  demonstrates: boolean;
  drew_on: string;
  standing: string;
  error_kinds: StepKind[];
  headline: string;
  figure: Figure | null;
  needs_analysis: boolean;
  revision: number;
  undo: boolean;
  redo: boolean;
  history: { created: number; label: string; author: string; status: string }[];
}

interface StepChange {
  kind: string;
  comparison_id?: number | null;
  step_id?: number | null;
  side?: Side;
  edge?: number;
  times?: number[];
  verdict?: string;
  text?: string;
  shown?: number[];
  held?: number;
}

// Evaluate

type Filter = Record<string, string>;
type Listing = { runs: { name: string; imported: boolean }[]; detectors: string[]; filter: Filter; notice: string };
type Scores = { cases: number; values: Record<string, number | null>; intervals: Record<string, number[] | null> };
type CasePlace = { time: number; selected: number; lead: number };
type CaseChange = {
  kind: string;
  choice?: number | null;
  undoes?: string;
  tags?: string;
  note?: string;
  was?: string[];
};
type CaseFigure =
  "iou" | "location_error" | "contour_accuracy" | "score" | "margin" | "round_trip" | "steadiness" | "risk";

interface Case extends Record<CaseFigure, number | null> {
  id: number;
  take: string;
  camera: string;
  object: string;
  direction: string;
  target_frame: number;
  visible: boolean | null;
  model: string | null;
  truth: string;
  failure: string;
  tags: string;
  note: string;
  scored_revision: number | null;
  settles: number[];
  other_id?: number | null;
  other_iou?: number | null;
  change?: string;
}

interface RunOverview {
  model: string;
  unanswered: number;
  counts: Record<string, number>;
  remarks: string[];
  scores: Record<string, Scores>;
  breakdown: (Scores & { name: string })[];
  charts: Figure[];
}

interface DetectorOverview {
  pairs: (Named & { failed: boolean; error_score: number | null; tiou: number })[];
  count: number;
  remarks: string[];
  scores: Record<"mean_auprc_error" | "tiou" | "video_auroc", number | null> | null;
  chart: Figure | null;
}

// Comments

type Remark = { id: number; take_id: number; author: string; text: string; created: number };
type CommentPlace = Record<"object_id" | "view_id", number | null> & { point: Point | null };
type CommentDraft = CommentPlace & {
  token: string;
  take_id: number;
  text: string;
  span: number[] | null;
  reply_to?: number | null;
};
type Thread = Remark &
  CommentPlace &
  Record<"start" | "end", number | null> &
  Record<"object" | "view" | "resolved_by", string | null> & { replies: Remark[] };
type Inbox = { sent_back: (Named & { comments: number })[]; sent_back_count: number; to_review: number[] };

// Takes

type Assignment = { assignee?: string | null; status?: string | null };
type Footage = {
  source: string;
  ego: string[];
  exo: string[];
  fps: number | null;
  name: string;
  take_id: number | null;
};
type DetailedView = View & { offset: number; path: string; missing: boolean };
type TakeDetails = Named & {
  split: string | null;
  removed: boolean;
  views: DetailedView[];
  removed_views: string[];
  cameras: string[];
};

interface TakeRow
  extends Named,
    Record<"decided" | "suggested" | "doubtful" | "comments" | "views" | "missing" | "frames", number> {
  split: string | null;
  assignee: string | null;
  status: string;
  first_view: number | null;
  classes: { name: string; colour: string | null; count: number }[];
}

interface TakeTable {
  rows: TakeRow[];
  start: number;
  page: number;
  found: number[];
  people: { name: string; role: string | null; takes: Record<string, number>; decided: number }[];
  assignable: string[];
  statuses: string[];
  classes: [id: number, name: string][];
}

// Masks

type MaskPlace = [object_id: number, view_id: number, frame: number];
type GridChange = {
  kind: string;
  revisions?: number[];
  classes?: Record<number, number>;
  class_id?: number | null;
  of?: string;
};
type GridCounts = {
  masks: number;
  objects: number;
  people: string[];
  classes: (Named & { key: string | null })[];
  take: string | null;
};

interface MaskTile extends CropPlace, Record<"revision" | "take_id" | "object_id" | "time", number> {
  take: string;
  name: string;
  object_class: (Named & { suggested: boolean }) | null;
  colour: string;
  view: Size & { name: string };
  mark: Mark;
  rle: Rle | null;
  author: string;
  score: number | null;
  reason: string | null;
}

// The edits of each route that an outbox serves.
interface Edits {
  edit: Edit & MaskChange & EditContext;
  "imitation/edit": Edit & StepChange & { threshold: number; seen?: number };
  "review/edit": Edit & CaseChange & { case_id: number; revision: number };
  "grid/edit": Edit & GridChange;
}

type EditRequest = { project: string; edit: Edit };

// Each route's request and answer.
type TaskForm = "import" | "export" | "prelabel" | "models";
type TaskState = EndedTask | { job_id: number; running: true; label: string; share: number | null; so_far: string };

interface EndedTask {
  job_id: number;
  running: false;
  lines: string[];
  is_fault: boolean;
  take_id: number | null;
  file: string | null;
}

interface PrelabelOverview {
  usual: { every: number; most: number };
  counts: Record<string, number>;
  takes: (Named & { state: string; remark: string; first_view: number })[];
}

interface ExportFormat extends MenuItem {
  pictures: boolean | null;
  polygons: boolean;
}

interface Shelf {
  status: string;
  choices: Record<string, string>;
  matchers: string[];
  devices: string[];
  purposes: Record<string, string>;
  models: (Record<"role" | "source" | "size" | "licence" | "state", string> & {
    downloaded: boolean;
    in_use: boolean;
  })[];
  offer: { source: string; text: string } | null;
}

interface Routes {
  project: [undefined, Project];
  watch: [Versions & { take_id?: number }, { versions: Versions; jobs: Job[] }];
  cancel: [{ job_id: number }, null];
  takes: [{ containing: string }, Named[]];
  take: [{ take_id: number | null }, Take | null];
  upload: [FormData, number];
  edit: [EditRequest, Outcome & { time: number | null; contents: Contents }];
  dismiss: [{ take_id: number; text: string }, null];
  expected: [{ take_id: number; frames: Frames; object_id: number | null }, Expected];
  history: [{ object_id: number; view_id: number; frame: number }, (MaskVersion & { created: number })[]];
  "classes/list": [undefined, ClassList];
  "classes/whole": [undefined, WholeLists];
  "classes/paste": [{ text: string }, string[]];
  "classes/import": [FormData, string[]];
  "classes/edit": [{ id: number } & Partial<Omit<ObjectClass, "id">>, null];
  "classes/remove": [{ id: number; move_to: number | null; unclass: boolean }, null];
  "classes/restore": [{ id: number }, null];
  "attributes/save": [{ id: number | null; name: string; kind: string; choices: string[]; class_ids: number[] }, null];
  "attributes/remove": [{ id: number; removed: boolean }, null];
  "classes/add": [{ name: string }, ObjectClass];
  values: [Extent & { object_id: number }, { values: AttributeValue[]; left_out: number }];
  "values/history": [{ object_id: number }, (ValueContent & { by: string; created: number; deleted: boolean })[]];
  overlap: [{ object_id: number; other_id: number }, { frames: number; first: string | null }];
  queue: [{ with_item: boolean; after?: number | null }, Queue];
  prelabel: [{ take_id?: number; every: number | null }, null];
  zoom: [{ view_id: number; frame: number; sight: number[] }, null];
  prepare: [Position & { page: string; stride: number }, null];
  rest: [{ page: string }, null];
  tracks: [{ take_id: number; start: number; end: number; columns: number; objects: number[] }, Record<string, string>];
  "sheet/index": [SheetRequest, SheetIndex];
  "sheet/columns": [SheetRequest & { numbers: number[] }, SheetColumn[]];
  propagate: [{ take_id?: number } & Record<"object_id" | "every" | "start" | "end", number | null>, null];
  compare: [{ object_id: number; frames: Frames }, Opinion[]];
  matcher: [{ use?: string }, { chosen: string; name: string; reason: string; next: string; options: MenuItem[] }];
  matchers: [undefined, MenuItem[]];
  "imitation/find": [{ containing: string }, Named[]];
  "imitation/open": [{ comparison_id: number | null }, Comparison | null];
  "imitation/edit": [EditRequest, Outcome & { comparison: Comparison | null }];
  "imitation/videos": [{ comparison_id?: number; containing: string }, { videos: [number, string][]; more: boolean }];
  "imitation/create": [FormData, number];
  "imitation/analyse": [{ comparison_id?: number }, null];
  "imitation/remove": [{ comparison_id: number }, null];
  "imitation/realign": [{ comparison_id: number }, null];
  "imitation/outlines": [
    { comparison_id: number; step_id: number },
    { evidence: Evidence | null; polygons: Record<Side, Point[][]> },
  ];
  "procedure/open": [{ comparison_id: number }, Procedure];
  "procedure/read": [FormData, StepListing];
  "procedure/paste": [{ text: string }, StepListing];
  "procedure/find": [{ comparison_id: number }, StepListing];
  "procedure/name": [{ comparison_id: number }, null];
  "procedure/save": [{ comparison_id: number; rows: Row[]; seen: number }, string[]];
  "review/runs": [{ address: Filter }, Listing];
  "review/cases": [
    { filter: Filter; start: number; count: number },
    { cases: Case[]; count: number; unfiltered: number; ignored: string[] },
  ];
  "review/overview": [{ filter: Filter; by: string }, RunOverview];
  "review/timelines": [Filter, DetectorOverview];
  "review/candidates": [{ case_id: number }, number[]];
  "review/edit": [EditRequest, { take_id: number; place: CasePlace }];
  "review/predict": [{ name: string; options?: object }, null];
  "review/import": [FormData, string];
  "review/delete": [{ name: string }, null];
  "review/analyse": [undefined, null];
  "review/sample": [undefined, null];
  "team/inbox": [undefined, Inbox];
  "comments/list": [{ take_id: number }, Thread[]];
  "comments/add": [CommentDraft, number];
  "comments/resolve": [{ id: number; resolved: boolean }, null];
  "comments/delete": [{ id: number }, null];
  "takes/table": [{ filter: object; start: number }, TakeTable];
  "takes/details": [{ take_id: number }, TakeDetails];
  "takes/rename": [{ take_id: number; name: string }, string[]];
  "takes/split": [{ take_ids: number[]; split: string }, string[]];
  "takes/remove": [{ take_ids: number[]; removed: boolean }, string[]];
  "takes/role": [{ view_id: number; role: string }, string[]];
  "takes/offset": [{ view_id: number; amount: number; in_frames: boolean }, string[]];
  "takes/sync": [{ take_id: number }, string[]];
  "takes/remove_view": [{ take_id: number; name: string; removed: boolean }, string[]];
  "takes/relink": [{ path: string; view_id?: number }, string[]];
  "takes/footage": [Footage, number];
  "takes/calibrate": [FormData, string[]];
  "takes/estimate": [{ take_id: number }, string[]];
  "takes/uncalibrate": [{ take_id: number }, string[]];
  "takes/names": [{ take_ids: number[] }, Named[]];
  task: [{ form: TaskForm }, TaskState | null];
  "prelabel/takes": [{ take_ids: number[]; classes: string[]; every: number; most: number; again: boolean }, TaskState];
  "prelabel/overview": [undefined, PrelabelOverview];
  "transfer/choices": [undefined, { formats: ExportFormat[]; statuses: string[] }];
  "transfer/import": [object, TaskState];
  "transfer/export": [object, TaskState];
  "models/shelf": [undefined, Shelf];
  "models/use": [Record<"edited" | "seen", Record<string, string>>, TaskState];
  "models/download": [{ source: string }, TaskState];
  "models/learn": [undefined, TaskState];
  "models/unlearn": [{ seen: Record<string, string> }, TaskState];
  "grid/page": [{ filter: Filter; after: MaskPlace | null }, { tiles: MaskTile[]; more: boolean }];
  "grid/odd": [{ filter: Filter }, { objects: number[]; waiting: number }];
  "grid/objects": [{ filter: Filter; objects: number[] }, MaskTile[]];
  "grid/places": [{ places: MaskPlace[] }, MaskTile[]];
  "grid/counts": [{ filter: Filter }, GridCounts];
  "grid/edit": [EditRequest, { notice: string; changed: boolean }];
  "team/assign": [Assignment & { take_ids: number[] }, null];
}

// Those whose answer is followed by JPEGs.
interface PictureRoutes {
  moment: [
    Position & Move & { selected: number | null; rough: boolean; sides: Record<number, number>; held: Frames },
    Moment,
  ];
  "sheet/crops": [
    { crops: CropPlace[]; side: number; rough: boolean },
    { blurred: number[]; errors: Record<number, string> },
  ];
  "imitation/moment": [
    { comparison_id: number; time?: number; demo_time?: number; side: number; held: Partial<Times> },
    PairMoment,
  ];
}
