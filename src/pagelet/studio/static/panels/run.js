// A run: its progress, its records, and the ways to take them away.

import { showSave } from "../dialogs.js";
import { button, byId, counted, emptyState, fill, h, icon } from "../dom.js";
import { act, complain, confirm, request, send, update, view } from "../store.js";

const HEADINGS = {
  running: "Running…",
  complete: "Complete",
  partial: "Partial",
  stopped: "Stopped early",
  failed: "Failed",
};
let isFollowing = false;

export async function startRun() {
  if (await act({ do: "run" }, "Starting…")) location.hash = "run";
}

async function followRun() {
  if (isFollowing) return;
  isFollowing = true;
  try {
    while (view.run?.state === "running") {
      const { run } = await send({ do: "progress" });
      view.run = run;
      // Only the figures are drawn anew, so that Stop stays under the pointer.
      if (run?.state === "running") fill(byId("figures"), figures(run));
    }
    update();
  } catch (error) {
    complain(/** @type {Error} */ (error).message);
  } finally {
    isFollowing = false;
  }
}

export function drawRun() {
  const { run } = view;
  if (!run) {
    const start = button([icon("play"), "Run now"], startRun, {
      class: "primary",
      disabled: !view.work?.columns.length,
    });
    const advice = "A run reads every result page and every detail page, and gives you the records as a file.";
    return fill(byId("run"), emptyState("play", "Nothing has run yet", advice, start));
  }
  const isRunning = run.state === "running";
  const stop = async () => update(await send({ do: "stop" }));
  fill(
    byId("run"),
    h(
      "section",
      { class: "card" },
      h(
        "header",
        {},
        h("h1", { class: `state ${run.state}` }, HEADINGS[run.state]),
        isRunning ? button([icon("stop"), "Stop"], stop, { class: "danger" }) : run.records > 0 && downloads(),
      ),
      h("div", { id: "figures" }, figures(run)),
      run.state === "stopped" && notice("warning", "The files hold the records so far, and say that they are partial."),
      run.reasons.map((reason) => notice("bad", reason)),
      run.notes.map((note) => notice("warning", note)),
    ),
    commandCard("The same from a terminal", view.command),
    !isRunning && run.records > 0 && preview(run),
  );
  if (isRunning) followRun();
}

/** @param {Run} run */
function figures(run) {
  /** @param {string} amount @param {string} label */
  const figure = (amount, label) => h("div", {}, h("b", {}, amount), label);
  const of = run.total === null || run.state === "complete" ? "" : ` of ${run.total.toLocaleString("en")}`;
  return [
    h(
      "div",
      { class: "figures" },
      figure(run.records.toLocaleString("en"), `${run.records === 1 ? "record" : "records"}${of}`),
      figure(run.pages.toLocaleString("en"), run.pages === 1 ? "page" : "pages"),
      figure(run.seconds.toFixed(1), "seconds"),
    ),
    run.state === "running" &&
      h("progress", { max: run.total, value: run.total && run.records, "aria-label": "Progress" }),
  ];
}

function downloads() {
  const buttons = view.formats.map((format) =>
    button([icon("download"), format.toUpperCase()], () => download(format)),
  );
  return h("div", { class: "chips" }, buttons);
}

/** A plain link could not say why a format cannot be written. @param {string} format */
async function download(format) {
  try {
    const href = URL.createObjectURL(await (await request(`records.${format}`)).blob());
    h("a", { href, download: `records.${format}` }).click();
    URL.revokeObjectURL(href);
  } catch (error) {
    complain(/** @type {Error} */ (error).message);
  }
}

/** @param {"bad" | "warning" | "good"} tone @param {Child} text */
export function notice(tone, text) {
  return h("div", { class: `notice ${tone}` }, icon(tone === "good" ? "check" : "alert"), h("p", {}, text));
}

/** @param {string} heading @param {string} command */
export function commandCard(heading, command) {
  const copy = () =>
    navigator.clipboard.writeText(command).then(
      () => confirm("Copied the command"),
      () => complain("The browser did not allow copying. Select the command, and copy it yourself."),
    );
  const needsSaving = view.work && !(view.hasFile && view.saved);
  return h(
    "section",
    { class: "card terminal" },
    h("h2", {}, heading),
    h("code", {}, command),
    needsSaving && button("Save the wrapper first", showSave, { class: "small" }),
    button([icon("copy"), "Copy"], copy, { class: "small" }),
  );
}

/** @param {Run} run */
function preview(run) {
  const heads = run.names.map((name) => h("th", { scope: "col" }, name));
  const rows = run.rows.map((cells, index) =>
    h(
      "tr",
      {},
      h("th", { scope: "row" }, index + 1),
      cells.map((cell) => h("td", { class: cell === null && "nothing", title: cell }, cell ?? "—")),
    ),
  );
  const table = h(
    "table",
    { class: "grid", "aria-label": "Results" },
    h("thead", {}, h("tr", {}, h("td", {}), heads)),
    h("tbody", {}, rows),
  );
  const left = run.records - run.rows.length;
  return h(
    "section",
    { class: "card flush" },
    h("div", { class: "scroller", "data-key": "results" }, table),
    left > 0 && h("p", { class: "advice" }, `The download has ${counted(left, "more record")}.`),
  );
}
