// What the server sends and takes. Offsets count bytes in the page's source.

type Action = { do: string } & Record<string, unknown>;
type Child = Node | string | number | null | undefined | false | Child[];

interface Spot {
  kind: "text" | "link" | "image";
  at: number;
  last?: number;
  selected?: string;
}

/** Something on the page that could be a value. */
interface Target {
  spot: Spot;
  shape: Range | Element;
}

interface Look {
  value: string;
  alike: number;
  leadsToPage: boolean;
  mayAct: boolean;
  inRecord: boolean;
  once: boolean | null;
  mayList: boolean;
  fields: { id: number; filled: boolean }[];
}

interface Extent extends Span {
  name: string;
}

interface Span {
  start: number;
  end: number;
}

interface Part {
  id: number;
  parent: number | null;
  name: string;
  node: "element" | "list" | "fanout" | "chain";
  rules: string[];
  colour?: number;
  repeated?: boolean;
  type?: string;
  role?: string;
  proposal?: string;
  values?: number;
  distinct?: number;
  homes?: number[];
  inList?: boolean;
  path?: string;
  isLink?: boolean;
  warning?: string | null;
}

/** A match. With no `last`, it was read from the element whose tag is at `first`. */
interface Highlight {
  part: number;
  at: number;
  first: number;
  last: number | null;
  text: string;
  picked: boolean;
}

interface Row extends Span {
  cells: (string | null)[];
  link: string | null;
  unread: string | null;
  current: boolean;
}

interface Doubt extends Span {
  part: number;
  index: number;
  page: number;
  near: string | null;
  ofRecord: boolean;
  readings: (string | null)[];
}

interface Work {
  page: { number: number; url: string; kind: number | null };
  asksLogin: boolean;
  home: number;
  siblings: number[];
  suggested: boolean;
  parts: Part[];
  highlights: Highlight[];
  extents: Extent[];
  items: Span[];
  columns: { id: number; behind: boolean }[];
  rows: Row[];
  next: { url: string | null; tags: number[]; path: string | null } | null;
  doubts: Doubt[];
}

interface Fault {
  page: string;
  url: string | null;
  reason: string;
  rows: number[];
}

interface Run {
  state: "running" | "complete" | "partial" | "stopped" | "failed";
  records: number;
  total: number | null;
  pages: number;
  seconds: number;
  files: number;
  searches: number;
  isCurrent: boolean;
  error: string | null;
  evidence: string;
  faults: Fault[];
  moreFaults: number;
  notes: string[];
  names: string[];
  rows: (string | null)[][];
}

interface View {
  source: string;
  browser: boolean;
  browserDetails: boolean;
  fill: Record<string, string>;
  user: string | null;
  request: string | null;
  notice: string | null;
  canRestore: boolean;
  draftFile: string | null;
  hasRepository: boolean;
  openError: string | null;
  file: string;
  hasFile: boolean;
  saved: boolean;
  canUndo: boolean;
  canRedo: boolean;
  formats: string[];
  command: string;
  run: Run | null;
  lastComplete: Run | null;
  work: Work | null;
}

type ChangeKind = "insert" | "update" | "delete";

interface StoredRun {
  number: number;
  search: string;
  started: string;
  status: "complete" | "partial" | "failed";
  records: number;
  insert: number;
  update: number;
  delete: number;
  isFirst: boolean;
  isComparable: boolean;
  repaired: boolean;
  summary: string;
  remarks: string[];
}

type Piece = [text: string, changed: boolean];

interface Change {
  kind: ChangeKind;
  title: string;
  id: string | null;
  thread: number | null;
  fields: { name: string; old: Piece[]; new: Piece[] }[];
}

interface Runs {
  name: string | null;
  searches: string[];
  running: string | null;
  problem: string | null;
  options: { changed_details: boolean; new_only: boolean } | null;
  command: string | null;
  runs: StoredRun[];
}

interface Moment {
  run: StoredRun;
  change: Change;
}

interface Health {
  status: "fits" | "empty" | "redesign" | "foreign" | "blocked";
  isRepaired: boolean;
  canRepair: boolean;
  pages: number;
  fields: { name: string; seen: number; filled: number; usual: number | null; ok: boolean }[];
  problems: string[];
}

interface RepairEdit {
  name: string;
  evidence: string;
  before: string[];
  after: string[];
  values: [old: string | null, now: string | null][];
}
