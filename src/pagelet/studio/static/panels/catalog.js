// The catalog as a tree: names, order, nesting, types, keys and rules.

import {
  button,
  counted,
  div,
  emptyState,
  form,
  h,
  hueOf,
  icon,
  iconButton,
  markSent,
  select,
  smallButton,
} from "../dom.js";
import { act, partOf, update } from "../store.js";

const TYPES = { text: "Text", integer: "Integer", decimal: "Decimal", price: "Price", date: "Date", url: "URL" };
// For a column whose values do not show how they are written.
const CONVENTIONS = {
  "decimal:.": "decimal:. (1,234.5)",
  "decimal:,": "decimal:, (1.234,5)",
  "integer:.": "integer:. (1,234)",
  "integer:,": "integer:, (1.234)",
  "price:.": "price:. (1,234.50)",
  "price:,": "price:, (1.234,50)",
  "date:DMY": "date:DMY (31/12/2030)",
  "date:MDY": "date:MDY (12/31/2030)",
  "date:YMD": "date:YMD (2030/12/31)",
};
const ROLES = { "": "No key", identifier: "Identifier", facilitator: "Facilitator", attribute: "Attribute" };
const HOLDERS = /** @type {const} */ ({
  chain: ["pages", "Chain", "each next page"],
  list: ["list", "List", ""],
  fanout: ["link", "Fanout", "each detail page"],
});
/** The parts whose rules are shown. @type {Set<number>} */
const unfolded = new Set();

/** @param {Work} work */
export function catalog(work) {
  if (!work.parts.length) {
    return emptyState(
      "list",
      "The catalog is empty",
      "Each value that you name on the page becomes a node of this tree.",
    );
  }
  const keys = "The identifier names a record. A facilitator never changes, and helps to know a record without one.";
  const clear = smallButton("Start over", () => act({ do: "clear" }), { class: "restart" });
  return [
    h("div", { class: "scroller tree", "data-key": "tree" }, branches(work, null), clear),
    h("p", { class: "advice" }, keys),
  ];
}

/** @param {Work} work @param {number | null} parent @returns {HTMLElement} */
function branches(work, parent) {
  const siblings = work.parts.filter((part) => part.parent === parent);
  const items = siblings.map((part) =>
    h(
      "li",
      { "data-part": part.name || part.node },
      part.node === "element" ? leaf(part) : holder(part, part.node),
      part.warning && h("p", { class: "caution warning" }, icon("alert"), part.warning),
      unfolded.has(part.id) && details(part, siblings),
      part.node !== "element" && branches(work, part.id),
    ),
  );
  return h("ul", {}, items);
}

/** @param {Part} part */
function nameBox(part) {
  const box = h("input", {
    class: "name",
    value: part.name,
    "aria-label": `Name of ${part.name}`,
    spellcheck: "false",
    "data-key": `name ${part.id}`,
  });
  const rename = () => markSent(box) && act({ do: "rename", part: part.id, name: box.value });
  box.addEventListener("blur", rename);
  box.addEventListener("keydown", (event) => event.key === "Enter" && !event.isComposing && rename());
  return box;
}

/** @param {Part} part */
function folder(part) {
  const isOpen = unfolded.has(part.id);
  function toggle() {
    if (!unfolded.delete(part.id)) unfolded.add(part.id);
    update();
  }

  const more = { "aria-expanded": String(isOpen), "data-key": `fold ${part.id}` };
  return iconButton(isOpen ? "up" : "down", `Rules and more for ${part.name || part.node}`, toggle, more);
}

/** @param {Part} part @param {keyof typeof HOLDERS} node */
function holder(part, node) {
  const [picture, word, meaning] = HOLDERS[node];
  const label = part.name ? nameBox(part) : h("span", { class: "meaning" }, meaning);
  return div("node holder", icon(picture), h("b", {}, word), label, folder(part));
}

/** @param {Part} part */
function leaf(part) {
  const count = part.values
    ? `${part.distinct} distinct of ${counted(part.values, "value")}`
    : "No value on these pages";
  const accept = () => act({ do: "role", part: part.id, role: part.proposal });
  return h(
    "div",
    { class: "node", "--hue": hueOf(part) },
    h("span", { class: "dot" }),
    div(
      "about",
      nameBox(part),
      h(
        "small",
        {},
        `${count}${part.repeated ? ", several a record" : ""}`,
        part.proposal && button(`Suggested ${part.proposal}`, accept, { class: "proposal", title: "Accept this" }),
      ),
    ),
    div(
      "chips",
      chooser(part, "type", "Type", { ...TYPES, ...CONVENTIONS }),
      chooser(part, "role", "Key", ROLES),
      folder(part),
    ),
  );
}

/** @param {Part} part @param {"type" | "role"} trait @param {string} label @param {Record<string, string>} choices */
function chooser(part, trait, label, choices) {
  const isSet = part[trait] !== Object.keys(choices)[0];
  const more = { class: isSet && "set", "aria-label": `${label} of ${part.name}`, "data-key": `${trait} ${part.id}` };
  const box = select(Object.entries(choices), part[trait], more);
  box.addEventListener("change", () => act({ do: trait, part: part.id, [trait]: box.value }));
  return box;
}

/** @param {Part} part @param {Part[]} siblings */
function details(part, siblings) {
  const index = siblings.indexOf(part);
  /** @param {"up" | "down"} way @param {string} label @param {Part | undefined} before @param {boolean} disabled */
  function mover(way, label, before, disabled) {
    const move = () => act({ do: "reorder", part: part.id, before: before?.id ?? null });
    return smallButton([icon(way), label], move, { disabled, "data-key": `${way} ${part.id}` });
  }

  const rules = part.rules.map((rule, number) => h("code", {}, number > 0 && h("i", {}, "or "), rule));
  const remove = () => act({ do: "delete", part: part.id });
  return div(
    "details",
    rules,
    div(
      "chips",
      mover("up", "Earlier", siblings[index - 1], index === 0),
      mover("down", "Later", siblings[index + 2], index === siblings.length - 1),
      part.node !== "chain" && smallButton([icon("trash"), "Delete"], remove, { class: "danger" }),
    ),
    part.node === "element" && nesting(part),
  );
}

/** @param {Part} part */
function nesting(part) {
  /** @param {object} place */
  const nest = (place) => act({ do: "nest", part: part.id, ...place }, "Learning…");
  const name = h("input", { placeholder: "Name of a new list", "aria-label": "Name of a new list", required: true });
  return div(
    "chips",
    form(() => nest({ new_list: name.value }), { class: "chips" }, name, h("button", { class: "small" }, "Nest")),
    part.homes?.map((into) => smallButton(`Move into ${partOf(into).name}`, () => nest({ into }))),
    part.inList && smallButton("Move to the page", () => nest({})),
  );
}
