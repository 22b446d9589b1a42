// A watched search: its runs, and the changes over time.

import { showSave } from "../dialogs.js";
import { button, byId, counted, emptyState, fill, h, icon } from "../dom.js";
import { ask, view } from "../store.js";
import { showChanges, when } from "./changes.js";
import { chart } from "./chart.js";
import { checkHealth } from "./health.js";
import { commandCard } from "./run.js";

const parts = {
  health: h("section", { class: "card health", "aria-label": "Health" }),
  runs: h("div", { class: "runs" }),
  changes: h("section", { class: "card changes", "aria-label": "Changes" }),
  command: h("div"),
};
/** The file that is on show, so that the site is checked once a visit to this screen. @type {string | null} */
let shownFile = null;

/** @param {boolean} isShown */
export async function drawWatch(isShown) {
  const file = isShown && view.hasFile ? view.file : null;
  if (isShown && !file) {
    const save = button("Save the wrapper", showSave, { class: "primary", disabled: !view.work?.columns.length });
    const advice = "Each run is kept and compared with the one before, so you see what is new, changed and gone.";
    fill(byId("watch"), emptyState("pulse", "Watch this search", advice, save));
  }
  if (file === shownFile) return;
  shownFile = file;
  if (!file) return;
  const findings = h("div", {}, parts.health, parts.changes);
  fill(byId("watch"), h("div", { class: "watching" }, parts.runs, findings), parts.command);
  checkHealth(parts.health);
  drawRuns(await ask({ do: "runs" }));
}

async function runNow() {
  parts.runs.inert = true;
  const runs = await ask({ do: "watch" }, "Running the search…");
  parts.runs.inert = false;
  drawRuns(runs);
  if (runs && runs.runs.at(-1).status !== "complete") checkHealth(parts.health);
}

/** @param {Runs | null} watched @param {StoredRun} [chosen] */
function drawRuns(watched, chosen = watched?.runs.at(-1)) {
  if (!watched) return;
  const { runs, name, command } = watched;
  /** @param {StoredRun} run */
  const choose = (run) => drawRuns(watched, run);
  const now = button([icon("play"), "Run and compare"], runNow, { class: "primary", "data-key": "now" });
  const advice = "The first run is kept as the starting point. Each later one shows what is new, changed and gone.";
  fill(
    parts.runs,
    h(
      "section",
      { class: "card" },
      h("header", {}, h("h1", { class: "state plain" }, name, h("small", {}, counted(runs.length, "run"))), now),
      chosen ? chart(runs, chosen, choose) : emptyState("pulse", "No runs yet", advice),
    ),
    chosen && h("nav", { class: "card flush", "aria-label": "Runs" }, list(runs, chosen, choose)),
  );
  fill(parts.command, commandCard("To keep watching", command));
  if (chosen) showChanges(parts.changes, chosen);
  else
    fill(
      parts.changes,
      emptyState("list", "No changes yet", "They appear here, value by value, from the second run on."),
    );
}

/** @param {StoredRun[]} runs @param {StoredRun} chosen @param {(run: StoredRun) => void} choose */
function list(runs, chosen, choose) {
  const lines = runs
    .toReversed()
    .map((run) =>
      button(
        [
          h("span", { class: `state ${run.status}`, title: run.status }),
          h("b", {}, when(run)),
          h("span", {}, run.summary, run.status === "partial" && ", partial", run.repaired && ", repaired"),
          h("small", {}, counted(run.records, "record")),
        ],
        () => choose(run),
        { class: "run", "aria-current": run === chosen && "true", "data-key": `run ${run.number}` },
      ),
    );
  return h("div", { class: "scroller", "data-key": "runs" }, lines);
}
