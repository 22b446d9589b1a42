// What one run found, and one record's history.

import { button, counted, div, fill, form, h, icon, iconButton, notice, sentence, smallButton } from "../dom.js";
import { ask } from "../store.js";
import { downloads } from "./run.js";

export const KINDS = { insert: "New", update: "Changed", delete: "Gone" };
const REPORTS = ["html", "jsonl", "xml"];
const kindOf = (/** @type {string} */ label) => h("span", { class: "kind" }, label);
const MOST_REMARKS = 2; // More are folded away.
const MOST_VALUES = 5; // Of a record that came or went, in a list of changes.

/** @param {StoredRun} run */
export function when(run) {
  return new Date(run.started).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });
}

/**
 * @param {HTMLElement} card @param {StoredRun} run
 * @param {string | null} kind @param {number[]} starts Where this page of changes and each earlier one begins.
 */
export async function showChanges(card, run, kind = null, starts = [0]) {
  const start = starts[starts.length - 1];
  /** @type {{ changes: Change[], left: number, notes: string[] } | null} */
  const found = run.isFirst
    ? { changes: [], left: 0, notes: [] }
    : await ask({ do: "changes", run: run.number, kind, start });
  if (!found) return;
  const back = () => showChanges(card, run, kind, starts);
  const search = h("input", {
    type: "search",
    placeholder: "Find a record",
    "aria-label": "Find a record",
    required: true,
  });
  const end = start + found.changes.length;
  /** @param {"left" | "right"} way @param {string} label @param {number[]} to @param {boolean} disabled */
  const turn = (way, label, to, disabled) =>
    iconButton(way, label, () => showChanges(card, run, kind, to), { disabled });
  const turning = div(
    "turning",
    turn("left", "Previous changes", starts.slice(0, -1), !start),
    `${start + 1}–${end} of ${end + found.left}`,
    turn("right", "Next changes", [...starts, end], !found.left),
  );
  const finder = form(() => showFound(card, run.search, search.value, back), {}, search);
  const title = run.isComparable || found.changes.length ? sentence(run.summary) : "Compared with a partial run";
  fill(
    card,
    h("header", {}, h("h2", {}, title), finder),
    remarks(run, found.notes),
    found.changes.length
      ? [
          h(
            "header",
            {},
            filters(card, run, kind),
            (start > 0 || found.left > 0) && turning,
            downloads(REPORTS, `runs/${run.number}/changes`, { look: "quiet small" }),
          ),
          listed(card, run.search, found.changes, back, true),
        ]
      : run.status === "complete" && h("p", { class: "soft" }, whyNoChanges(run)),
  );
}

/** @param {StoredRun} run */
function whyNoChanges(run) {
  if (run.isFirst) return `The starting point: ${counted(run.records, "record")}.`;
  return run.isComparable
    ? "Nothing has changed."
    : "No known record has changed. New ones can be told from the next run on.";
}

/** @param {StoredRun} run @param {string[]} notes */
function remarks(run, notes) {
  const all = [...run.remarks, ...notes].map((remark) => notice(run.status === "failed" ? "bad" : "warning", remark));
  const box = div("remarks", all);
  return all.length > MOST_REMARKS
    ? h("details", {}, h("summary", { class: "warning" }, counted(all.length, "warning")), box)
    : box;
}

/** @param {HTMLElement} card @param {StoredRun} run @param {string | null} chosen */
function filters(card, run, chosen) {
  const kinds = Object.entries(KINDS).filter(([kind]) => run[/** @type {ChangeKind} */ (kind)]);
  /** @param {string | null} kind @param {string} label */
  const filter = (kind, label) =>
    button(label, () => showChanges(card, run, kind), {
      "aria-pressed": String(kind === chosen),
      "data-key": `kind ${kind}`,
    });
  return div(
    "segments",
    filter(null, "All"),
    kinds.map(([kind, label]) => filter(kind, label)),
  );
}

/** @param {HTMLElement} card @param {string} search @param {string} text @param {() => void} back */
async function showFound(card, search, text, back) {
  const found = await ask({ do: "find", search, text });
  if (!found) return;
  const none = h("p", { class: "soft" }, "No run has seen a record with that text.");
  fill(
    card,
    heading(`Records with “${text}”`, back),
    found.changes.length ? listed(card, search, found.changes, back, false) : none,
    found.left > 0 && h("p", { class: "advice" }, `And ${found.left} more. Give more of the text.`),
  );
}

/** @param {HTMLElement} card @param {string} search @param {Change} record @param {() => void} back */
async function showTimeline(card, search, record, back) {
  /** @type {{ moments: Moment[] } | null} */
  const found = await ask({ do: "timeline", search, thread: record.thread });
  if (!found) return;
  const moments = found.moments.toReversed().map(({ run, change }) => {
    const heads = [kindOf(run.isFirst ? "First seen" : KINDS[change.kind]), h("b", {}, when(run))];
    return article(change, heads, change.kind !== "delete" && fields(change));
  });
  fill(card, heading(record.title, back), div("scroller", moments));
  card.querySelector("button")?.focus();
}

/** @param {string} text @param {() => void} back */
function heading(text, back) {
  return h("header", {}, h("h2", {}, text), smallButton([icon("left"), "Back to the run"], back));
}

/**
 * @param {HTMLElement} card @param {string} search @param {Change[]} changes @param {() => void} back
 * @param {boolean} withKinds
 */
function listed(card, search, changes, back, withKinds) {
  const articles = changes.map((change) => {
    const history = smallButton("History", () => showTimeline(card, search, change, back), { class: "quiet" });
    const names = [h("b", {}, change.title), change.id && h("code", {}, change.id)];
    const values = change.kind === "update" ? fields(change) : gist(change);
    return article(change, [withKinds && kindOf(KINDS[change.kind]), names, history], values);
  });
  return div("scroller", articles);
}

/** @param {Change} change @param {Child} heads @param {Child} values */
function article(change, heads, values) {
  return h("article", { class: `change ${change.kind}` }, h("header", {}, heads), values);
}

/** @param {Change} change */
function gist(change) {
  const texts = change.fields.slice(0, MOST_VALUES).map((field) => field.new[0][0]);
  return h("p", { class: "gist" }, texts.join(" · "));
}

/** @param {Change} change */
function fields(change) {
  /** @param {Piece[]} pieces @param {"del" | "ins"} mark */
  const marked = (pieces, mark) =>
    pieces.length ? pieces.map(([text, isChanged]) => (isChanged ? h(mark, {}, text) : text)) : h("i", {}, "none");
  const rows = change.fields.map((field) => [
    h("dt", {}, field.name),
    h("dd", {}, change.kind === "update" && [marked(field.old, "del"), h("i", {}, " → ")], marked(field.new, "ins")),
  ]);
  return h("dl", {}, rows);
}
