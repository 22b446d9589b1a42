// A run: its progress, its records, and the ways to take them away.

import { showSave } from "../dialogs.js";
import {
  button,
  byId,
  counted,
  div,
  emptyState,
  fill,
  form,
  h,
  icon,
  notice,
  select,
  smallButton,
  table,
} from "../dom.js";
import { act, complain, confirm, download, poller, route, send, update, view } from "../store.js";

const HEADINGS = {
  running: "Running…",
  complete: "Complete",
  partial: "Partial",
  stopped: "Stopped early",
  failed: "Failed",
};
const lastDownload = { field: "", into: "files" };

/** @param {{ all?: boolean, download?: string[], into?: string }} options */
export async function startRun(options = {}) {
  if (await act({ do: "run", ...options }, "Starting…")) location.hash = "run";
}

const followRun = poller(async () => {
  while (view.run?.state === "running") {
    const { run } = Object.assign(view, await send({ do: "progress" }));
    // Only the figures are drawn anew, so that Stop stays under the pointer.
    if (run?.state === "running" && byId("figures")) fill(byId("figures"), figures(run));
  }
  update();
});

export function drawRun() {
  const earlier = route().tab === "last-complete" && view.lastComplete;
  const run = earlier || view.run;
  if (!run) {
    const start = button([icon("play"), "Run now"], () => startRun(), {
      class: "primary",
      disabled: !view.work?.columns.length,
    });
    const advice = "A run reads every result page and every detail page, and gives you the records as a file.";
    return fill(byId("run"), emptyState("play", "Nothing has run yet", advice, start), moreRuns());
  }
  const isRunning = run.state === "running";
  const stop = button([icon("stop"), "Stop"], async () => update(await send({ do: "stop" })), { class: "danger" });
  const files = run.records > 0 && downloads(view.formats, "records", { query: earlier ? "?last-complete" : "" });
  fill(
    byId("run"),
    h(
      "section",
      { class: "card" },
      h("header", {}, h("h1", { class: `state ${run.state}` }, HEADINGS[run.state]), isRunning ? stop : files),
      h("div", { id: "figures" }, figures(run)),
      run.evidence && notice("good", `The run is complete, since ${run.evidence}.`),
      !run.isCurrent && outdated(),
      run.state === "stopped" && notice("warning", "The files hold the records so far, and say that they are partial."),
      run.error &&
        !run.faults.some(({ page, reason }) => run.error === `${page}: ${reason}`) &&
        notice("bad", run.error),
      div(
        "remarks",
        run.faults.map(fault),
        run.moreFaults > 0 && h("small", {}, `And ${run.moreFaults} more.`),
        run.notes.map((note) => notice("warning", note)),
      ),
      otherRun(Boolean(earlier)),
    ),
    run.isCurrent && commandCard("The same from a terminal", view.command),
    !isRunning && moreRuns(),
    !isRunning && run.records > 0 && preview(run),
  );
  if (view.run?.state === "running") followRun();
}

function outdated() {
  const again = smallButton("Run again", () => startRun());
  return notice("warning", "These records are from before your latest change to the fields or the search.", again);
}

/** @param {boolean} isEarlier */
function otherRun(isEarlier) {
  if (!view.lastComplete) return null;
  const [href, label] = isEarlier
    ? ["#run", "Back to the latest run"]
    : ["#run/last-complete", `Show the last complete run, with ${counted(view.lastComplete.records, "record")}`];
  return h("p", {}, h("a", { href }, label));
}

/** A page that is missing from the records, with links to it and to its rows. @param {Fault} fault */
function fault({ page, url, reason, rows }) {
  const link = url ? h("a", { href: url, target: "_blank", rel: "noreferrer" }, page) : page;
  const showRows = () => byId(`row-${rows[0]}`).scrollIntoView({ block: "center" });
  const toRows = rows.length > 0 && smallButton(`Row ${rows[0] + 1}`, showRows);
  return notice("bad", [link, `: ${reason}`], toRows);
}

/** Offers the whole database, and the files that a field links to. */
function moreRuns() {
  const all = div(
    "chips",
    smallButton("Get the whole database", () => startRun({ all: true })),
    h("small", {}, "With as many searches in the site's form as it takes"),
  );
  const isLive = view.work?.columns.length && /^https?:/.test(view.source);
  return Boolean(isLive) && h("section", { class: "card terminal more" }, all, filesForm());
}

function filesForm() {
  const fields = view.work?.parts.filter((part) => part.isLink).map((part) => [String(part.path)]) ?? [];
  const field = select(fields, lastDownload.field, { "aria-label": "Field with the links" });
  const into = h("input", { value: lastDownload.into, required: true, "aria-label": "Folder", spellcheck: "false" });
  function start() {
    Object.assign(lastDownload, { field: field.value, into: into.value });
    startRun({ download: [field.value], into: into.value });
  }

  const submit = h("button", { class: "small" }, "Run and download");
  return fields.length > 0 && form(start, { class: "chips" }, "Save the files at", field, "into", into, submit);
}

/** @param {Run} run */
function figures(run) {
  /** @param {string} amount @param {string} label */
  const figure = (amount, label) => h("div", {}, h("b", {}, amount), label);
  const of = run.total === null || run.state === "complete" ? "" : ` of ${run.total.toLocaleString("en")}`;
  return [
    div(
      "figures",
      figure(run.records.toLocaleString("en"), `${run.records === 1 ? "record" : "records"}${of}`),
      figure(run.pages.toLocaleString("en"), run.pages === 1 ? "page" : "pages"),
      run.searches > 0 && figure(run.searches.toLocaleString("en"), run.searches === 1 ? "search" : "searches"),
      run.files > 0 && figure(run.files.toLocaleString("en"), run.files === 1 ? "file" : "files"),
      figure(run.seconds.toFixed(1), "seconds"),
    ),
    run.state === "running" &&
      h("progress", { max: run.total, value: run.total && run.records, "aria-label": "Progress" }),
  ];
}

/** A button for each format of a file. @param {string[]} formats @param {string} path Without its extension. */
export function downloads(formats, path, { query = "", look = "" }) {
  const buttons = formats.map((format) => {
    const get = () => download(`${path}.${format}${query}`, `${path.split("/").at(-1)}.${format}`);
    return button([icon("download"), format.toUpperCase()], get, { class: look });
  });
  return div("chips downloads", buttons);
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
    needsSaving && smallButton("Save the wrapper first", showSave),
    smallButton([icon("copy"), "Copy"], copy),
  );
}

/** @param {Run} run */
function preview(run) {
  const heads = run.names.map((name) => h("th", { scope: "col" }, name));
  const rows = run.rows.map((cells, index) =>
    h(
      "tr",
      { id: `row-${index}`, class: run.faults.some((fault) => fault.rows.includes(index)) && "faulty" },
      h("th", { scope: "row" }, index + 1),
      cells.map((cell) => h("td", { class: cell === null && "nothing", title: cell }, cell ?? "—")),
    ),
  );
  const left = run.records - run.rows.length;
  return h(
    "section",
    { class: "card flush" },
    table("Results", heads, rows),
    left > 0 && h("p", { class: "advice" }, `The download has ${counted(left, "more record")}.`),
  );
}
