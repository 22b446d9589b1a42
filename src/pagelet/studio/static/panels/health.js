// Whether the saved wrapper still fits the site, and a repair to review.

import { closeDialog, showDialog } from "../dialogs.js";
import { button, counted, div, fill, h, notice, sentence, smallButton } from "../dom.js";
import { act, ask, messageOf, send } from "../store.js";

const STATES = {
  fits: ["complete", "The wrapper fits the site"],
  empty: ["complete", "No results, and no sign of a change"],
  redesign: ["failed", "The site has changed"],
  foreign: ["failed", "These pages look like another site's"],
  blocked: ["partial", "The site refuses or limits requests"],
};

let checks = 0; // Only the latest check's answer is shown.

/** @param {string} tone @param {string} text @param {Child[]} more */
function heading(tone, text, ...more) {
  return h("header", {}, h("h2", { class: `state ${tone}` }, text), more);
}

/** @param {HTMLElement} card @param {string | null} search */
function checkAgain(card, search) {
  return smallButton("Check again", () => checkHealth(card, search));
}

/** Shows a state with no request to the site. @param {HTMLElement} card @param {string} tone @param {string} text @param {Child[]} more */
export function showHealth(card, tone, text, ...more) {
  fill(card, heading(tone, text, more));
  return ++checks;
}

/** A complete run has just checked every page. @param {HTMLElement} card @param {string | null} search */
export function showFit(card, search) {
  showHealth(card, "complete", STATES.fits[1], checkAgain(card, search));
}

/** @param {HTMLElement} card @param {string | null} search */
export async function checkHealth(card, search) {
  const number = showHealth(card, "running", "Checking the site…");
  const again = checkAgain(card, search);
  try {
    /** @type {Health} */
    const health = await send({ do: "check", search });
    if (number !== checks) return;
    const [tone, text] = STATES[health.status];
    const repair = health.canRepair && smallButton("Review a repair", () => review(card, search), { class: "primary" });
    fill(
      card,
      heading(tone, text, div("chips", again, repair)),
      health.isRepaired &&
        notice("warning", "This search uses a repair that a run made. The wrapper's file has the old rules."),
      health.problems.slice(0, 3).map((problem) => notice("bad", problem)),
      health.fields.length > 0 &&
        div("chips", health.fields.map(fieldHealth), h("small", {}, `on ${counted(health.pages, "page")}`)),
    );
  } catch (error) {
    if (number !== checks) return;
    fill(card, heading("partial", "The site could not be checked", again), notice("bad", messageOf(error)));
  }
}

/** @param {Health["fields"][number]} field */
function fieldHealth({ name, seen, filled, usual, ok }) {
  const title = `${filled} of ${seen} have a value${usual === null ? "" : `; usually ${Math.round(usual * 100)}%`}`;
  return h(
    "span",
    { class: `field-health ${ok ? "complete" : "failed"}`, title },
    name,
    h("small", {}, `${filled}/${seen}`),
  );
}

/** @param {HTMLElement} card @param {string | null} search */
async function review(card, search) {
  /** @type {{ summary: string, edits: RepairEdit[] } | null} */
  const repair = await ask({ do: "repair" }, "Finding the fields again…");
  if (!repair) return;

  async function accept() {
    closeDialog();
    await act({ do: "accept" }, "Saving…");
    checkHealth(card, search);
  }

  showDialog(
    "Review the repair",
    h("p", {}, sentence(repair.summary)),
    div("edits scroller", repair.edits.map(edit)),
    div("buttons", button("Discard", closeDialog), button("Accept the repair", accept, { class: "primary" })),
  );
}

/** @param {RepairEdit} edit */
function edit({ name, evidence, before, after, values }) {
  /** @param {string} label @param {string[]} rules @param {0 | 1} side */
  const column = (label, rules, side) =>
    h(
      "div",
      { class: side ? "insert" : "delete" },
      h("span", { class: "kind" }, label),
      rules.map((rule) => h("code", {}, rule)),
      values.map((pair) => h("p", { class: "gist" }, pair[side] ?? h("i", {}, "nothing"))),
    );
  return h(
    "article",
    {},
    h("h3", {}, name, h("small", {}, evidence)),
    column("Before", before, 0),
    column("After", after, 1),
  );
}
