// What one run found, and one record's history.

import { button, counted, fill, form, h, icon } from "../dom.js";
import { ask, sentence } from "../store.js";
import { notice } from "./run.js";

export const KINDS = { insert: "New", update: "Changed", delete: "Gone" };
const MOST_VALUES = 5; // Of a record that came or went, in a list of changes.

/** @param {StoredRun} run */
export function when(run) {
  return new Date(run.started).toLocaleString([], {
    month: "short",
    day: "numeric",
    hour: "numeric",
    minute: "2-digit",
  });
}

/** @param {HTMLElement} card @param {StoredRun} run */
export async function showChanges(card, run) {
  const found = run.isFirst ? { changes: [], left: 0 } : await ask({ do: "changes", run: run.number });
  if (!found) return;
  const back = () => showChanges(card, run);
  const search = h("input", {
    type: "search",
    placeholder: "Find a record",
    "aria-label": "Find a record",
    required: true,
  });
  const quiet = run.isFirst ? `The starting point: ${counted(run.records, "record")}.` : "Nothing has changed.";
  fill(
    card,
    h(
      "header",
      {},
      h("h2", {}, sentence(run.summary)),
      form(() => showFound(card, search.value, back), {}, search),
    ),
    run.remarks.map((remark) => notice(run.status === "failed" ? "bad" : "warning", remark)),
    found.changes.length
      ? listed(card, found, back, true)
      : run.status === "complete" && h("p", { class: "soft" }, quiet),
  );
}

/** @param {HTMLElement} card @param {string} text @param {() => void} back */
async function showFound(card, text, back) {
  const found = await ask({ do: "find", text });
  if (!found) return;
  const none = h("p", { class: "soft" }, "No run has seen a record with that text.");
  fill(card, heading(`Records with “${text}”`, back), found.changes.length ? listed(card, found, back, false) : none);
}

/** @param {HTMLElement} card @param {Change} record @param {() => void} back */
async function showTimeline(card, record, back) {
  /** @type {{ moments: Moment[] } | null} */
  const found = await ask({ do: "timeline", thread: record.thread });
  if (!found) return;
  const moments = found.moments
    .toReversed()
    .map(({ run, change }) =>
      h(
        "article",
        { class: `change ${change.kind}` },
        h(
          "header",
          {},
          h("span", { class: "kind" }, run.isFirst ? "First seen" : KINDS[change.kind]),
          h("b", {}, when(run)),
        ),
        change.kind !== "delete" && fields(change),
      ),
    );
  fill(card, heading(record.title, back), h("div", { class: "scroller" }, moments));
  card.querySelector("button")?.focus();
}

/** @param {string} text @param {() => void} back */
function heading(text, back) {
  return h("header", {}, h("h2", {}, text), button([icon("left"), "Back to the run"], back, { class: "small" }));
}

/**
 * @param {HTMLElement} card @param {{ changes: Change[], left: number }} found @param {() => void} back
 * @param {boolean} withKinds
 */
function listed(card, { changes, left }, back, withKinds) {
  const order = Object.keys(KINDS);
  const articles = changes
    .toSorted((one, other) => order.indexOf(one.kind) - order.indexOf(other.kind))
    .map((change) =>
      h(
        "article",
        { class: `change ${change.kind}` },
        h(
          "header",
          {},
          withKinds && h("span", { class: "kind" }, KINDS[change.kind]),
          h("b", {}, change.title),
          change.id && h("code", {}, change.id),
          button("History", () => showTimeline(card, change, back), { class: "quiet small" }),
        ),
        change.kind === "update" ? fields(change) : gist(change),
      ),
    );
  return h("div", { class: "scroller" }, articles, left > 0 && h("p", { class: "advice" }, `And ${left} more.`));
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
