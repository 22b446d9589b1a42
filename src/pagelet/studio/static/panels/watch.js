// A watched search: its runs, and the changes over time.

import { showSave } from "../dialogs.js";
import { button, byId, counted, div, emptyState, fill, h, icon, labelled, notice, select } from "../dom.js";
import { ask, poller, send, view } from "../store.js";
import { showChanges, when } from "./changes.js";
import { chart } from "./chart.js";
import { checkHealth, showFit, showHealth } from "./health.js";
import { commandCard } from "./run.js";

const parts = {
  health: h("section", { class: "card health", "aria-label": "Health" }),
  runs: h("div", { class: "runs" }),
  changes: h("section", { class: "card changes", "aria-label": "Changes" }),
  command: h("div"),
};
/** The file that is on show, so that the site is checked once a visit to this screen. @type {string | null} */
let shownFile = null;
/** @type {Runs | null} */
let watched = null;

/** @param {boolean} isShown */
export function drawWatch(isShown) {
  const file = isShown && (view.hasFile || view.hasRepository) ? `${view.hasFile} ${view.file}` : null;
  if (isShown && !file) {
    const save = button("Save the wrapper", showSave, { class: "primary", disabled: !view.work?.columns.length });
    const advice = "Each run is kept and compared with the one before, so you see what is new, changed and gone.";
    fill(byId("watch"), emptyState("pulse", "Watch this search", advice, save));
  }
  if (file === shownFile) return;
  shownFile = file;
  if (!file) return;
  const findings = h("div", {}, parts.health, parts.changes);
  fill(byId("watch"), div("watching", parts.runs, findings), parts.command);
  show({ do: "runs" });
}

/** Shows the search that an action answers with, and its health. @param {Action} action */
async function show(action) {
  const answer = await ask(action);
  if (!answer) return;
  const latest = answer.runs.at(-1);
  const hasJustRun = watched?.running === answer.name && watched?.runs.at(-1)?.number !== latest?.number;
  watched = answer;
  drawRuns(answer);
  if (answer.running) followRun();
  if (answer.running === answer.name) showHealth(parts.health, "running", "Running the search…");
  else if (!answer.options) showHealth(parts.health, "partial", "The site is not checked");
  else if (hasJustRun && latest.status === "complete" && !latest.repaired) showFit(parts.health, answer.name);
  else checkHealth(parts.health, answer.name);
}

const followRun = poller(async () => {
  while ((await send({ do: "runs", wait: true })).running);
  show({ do: "runs", search: watched?.name });
});

/** @param {Runs} answer @param {StoredRun} [chosen] */
function drawRuns(answer, chosen = answer.runs.at(-1)) {
  const { runs, command, problem } = answer;
  /** @param {StoredRun} run */
  const choose = (run) => drawRuns(answer, run);
  const advice = "The first run is kept as the starting point. Each later one shows what is new, changed and gone.";
  fill(
    parts.runs,
    h(
      "section",
      { class: "card" },
      controls(answer),
      problem && notice("bad", problem),
      chosen ? chart(runs, chosen, choose) : emptyState("pulse", "No runs yet", advice),
    ),
    chosen && h("nav", { class: "card flush", "aria-label": "Runs" }, list(runs, chosen, choose)),
  );
  fill(parts.command, command && commandCard("To keep watching", command));
  if (chosen) showChanges(parts.changes, chosen);
  else fill(parts.changes, emptyState("list", "No changes yet", "They appear here from the second run on."));
}

/** The choice of a search, its options, and Run or Stop. @param {Runs} answer */
function controls({ name, searches, runs, running, options }) {
  const choices = searches.map((search) => [search]);
  const chooser = select(choices, name, { "aria-label": "Search", "data-key": "search" });
  chooser.addEventListener("change", () => show({ do: "runs", search: chooser.value }));
  const changed = h("input", { type: "checkbox", checked: options?.changed_details });
  const newOnly = h("input", { type: "checkbox", checked: options?.new_only });
  const start = () => show({ do: "watch", search: name, changed_details: changed.checked, new_only: newOnly.checked });
  const count = h("small", {}, counted(runs.length, "run"));
  const toggle = running
    ? button([icon("stop"), running === name ? "Stop" : `Stop ${running}`], () => ask({ do: "unwatch" }), {
        class: "danger",
        "data-key": "now",
      })
    : button([icon("play"), "Run and compare"], start, { class: "primary", disabled: !options, "data-key": "now" });
  return [
    h("header", {}, h("h1", { class: "state plain" }, searches.length > 1 ? chooser : name, count), toggle),
    options &&
      div(
        "chips options",
        labelled(changed, "Open only the detail pages of new and changed records"),
        labelled(newOnly, "Stop at the first page of known records"),
      ),
  ];
}

/** @param {StoredRun[]} runs @param {StoredRun} chosen @param {(run: StoredRun) => void} choose */
function list(runs, chosen, choose) {
  const lines = runs.toReversed().map((run) => {
    const remarks = [
      !run.isComparable && "new ones unknown",
      run.status === "partial" && "partial",
      run.repaired && "repaired",
    ];
    const label = [
      h("span", { class: `state ${run.status}`, title: run.status }),
      h("b", {}, when(run)),
      h("span", { class: "gist" }, [run.summary, ...remarks.filter(Boolean)].join(", ")),
      h("small", {}, counted(run.records, "record")),
    ];
    const more = { class: "run", "aria-current": run === chosen && "true", "data-key": `run ${run.number}` };
    return button(label, () => choose(run), more);
  });
  return h("div", { class: "scroller", "data-key": "runs" }, lines);
}
