// The records of the result page, as the rules read them now.

import { button, counted, div, emptyState, h, icon, iconButton, notice, smallButton, table, tag } from "../dom.js";
import { outlineRecord, reveal } from "../stage/frame.js";
import { act, partOf } from "../store.js";

let choice = 1; // Among the lists that were discovered.

/** @param {Work} work */
export function records(work) {
  if (!work.rows.length) return nothingYet(work);
  const heads = work.columns.map(({ id, behind }) =>
    h(
      "th",
      { scope: "col", "data-column": id, title: behind && "From the detail page" },
      tag(partOf(id)),
      behind && icon("link"),
    ),
  );
  const rows = work.rows.map((row, index) => line(work, row, index));
  return [work.suggested && offer(work), doubtsNotice(work), table("Records", heads, rows), advice(work)];
}

/** @param {Work} work @param {Row} row @param {number} index */
function line(work, row, index) {
  const isHere = work.page.kind === null;
  const cells = row.cells.map((cell, column) => {
    if (cell !== null) return h("td", { title: cell }, withoutOrigin(cell));
    const isUnread = row.unread !== null && work.columns[column].behind;
    const title = isUnread ? row.unread || "A run will fetch this detail page" : "No value";
    return h("td", { class: "nothing", title }, isUnread ? "…" : "—");
  });
  const open = () => act({ do: "detail", url: row.link }, "Following…");
  const head = row.link ? iconButton("link", `Open the detail page of record ${index + 1}`, open) : null;
  return h(
    "tr",
    {
      "aria-current": row.current && "true",
      onmouseenter: isHere && (() => outlineRecord(row)),
      onmouseleave: isHere && (() => outlineRecord(null)),
      onclick: isHere && (() => reveal(row)),
    },
    h("th", { scope: "row" }, h("span", {}, index + 1), head),
    cells,
  );
}

/** The column is narrow, and it is a URL's path that tells the rows apart. @param {string} value */
function withoutOrigin(value) {
  const origin = /^https?:\/\/[^/\s]+(?=\/\S+$)/.exec(value)?.[0];
  return origin
    ? [h("span", { class: "origin" }, h("span", { hidden: true }, origin)), value.slice(origin.length)]
    : value;
}

/** @param {Work} work */
function offer(work) {
  async function another() {
    choice = (await act({ do: "suggest", choice: choice + 1 }, "Looking…")) ? choice + 1 : 1;
  }

  return div(
    "offer",
    h("b", {}, `Found ${counted(work.rows.length, "record")} with ${counted(work.columns.length, "field")}`),
    h("p", {}, "Keep them, or click a value on the page to choose your own."),
    div(
      "chips",
      smallButton("Keep these fields", () => act({ do: "keep" }), { class: "primary" }),
      smallButton("Try another list", another),
    ),
  );
}

/** @param {Work} work */
function doubtsNotice({ doubts }) {
  const text = `The learner has ${counted(doubts.length, "doubt")} that you can settle.`;
  const link = h("a", { class: "button small", href: "#teach/doubts" }, "Decide");
  return doubts.length > 0 && notice("warning", text, link);
}

/** @param {Work} work */
function advice(work) {
  if (work.suggested) return null;
  const hasDetails = work.parts.some((part) => part.node === "fanout");
  let text = "Click a wrong match to reject it, or a missed value to add it.";
  if (work.page.kind !== null) text = "Click the values that only this page has. Back leads to the results.";
  else if (!hasDetails) text += " For more fields, click a result's link and follow it.";
  return h("p", { class: "advice" }, icon("pointer"), text);
}

/** @param {Work} work */
function nothingYet(work) {
  if (work.asksLogin) {
    const advice = "Type into the page's form and press its button. The password is never written to the wrapper.";
    return emptyState("lock", "This page has a login", advice);
  }
  if (work.columns.length) {
    const clear = button("Start over", () => act({ do: "clear" }));
    const advice = "If the site has changed, Watch can repair the wrapper. Otherwise search again, or start over.";
    return emptyState("search", "The fields match nothing here", advice, clear);
  }
  const advice =
    "If the page has a search form, fill it in and send it. Then click any value that you want, and name it.";
  return emptyState("pointer", "Click a value to begin", advice);
}
