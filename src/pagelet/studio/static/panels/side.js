// The panel beside the page.

import { byId, fill, h } from "../dom.js";
import { partOf, route } from "../store.js";
import { catalog } from "./catalog.js";
import { doubts } from "./doubts.js";
import { records } from "./records.js";

/** The fields last drawn. A new one is scrolled into view. @type {number[]} */
let known = [];

/** A field of an inner list is in that list's column. @param {Part} part @returns {Element | null} */
function headingOf({ id, parent }) {
  return byId("side").querySelector(`[data-column="${id}"]`) ?? (parent === null ? null : headingOf(partOf(parent)));
}

/** @param {Work} work */
export function drawSide(work) {
  const fields = work.parts.filter((part) => part.node === "element");
  const tabs = [
    { name: "records", label: "Records", count: work.rows.length, draw: records },
    { name: "catalog", label: "Catalog", count: fields.length, draw: catalog },
    { name: "doubts", label: "Doubts", count: work.doubts.length, draw: doubts },
  ];
  const current = tabs.find(({ name }) => name === route().tab) ?? tabs[0];
  const links = tabs.map(({ name, label, count }) =>
    h(
      "a",
      { href: `#teach/${name}`, "data-key": `tab ${name}`, "aria-current": name === current.name && "page" },
      label,
      count > 0 && h("span", { class: name === "doubts" ? "count warning" : "count" }, count),
    ),
  );
  fill(byId("side"), h("nav", { class: "tabs", "aria-label": "Side panel" }, links), current.draw(work));
  const added = fields.filter(({ id }) => !known.includes(id));
  if (added.length === 1) headingOf(added[0])?.scrollIntoView({ block: "nearest" });
  known = fields.map(({ id }) => id);
}
