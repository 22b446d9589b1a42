// What can be done with the value that was clicked.

import { button, byId, div, fill, form, h, hueOf, icon, labelled, smallButton, tag } from "../dom.js";
import { act, complain, partOf, send, view } from "../store.js";
import { nameFor } from "./naming.js";
import { hide, sectionBehind, showSection } from "./visibility.js";

/** @import { Highlights } from "./highlights.js" */

/**
 * @typedef {object} Choice
 * @property {Highlights} highlights
 * @property {Element} element Holds what was clicked.
 * @property {Element | null} cover A fixed box that was clicked.
 * @property {Target[]} widths Ever wider texts.
 * @property {number} width
 * @property {Target[]} addresses
 * @property {Target} target
 * @property {Highlight[]} matches
 * @property {string} [typed] The name that the user has typed so far.
 * @property {(shape: Range | Element) => DOMRect} locate Gives a shape's box in the studio's own window.
 */

const KINDS = { text: "Text", link: "Link", image: "Image" };
const GAP = 10;
const LEAST_HEIGHT = 160;
const menu = byId("menu");
/** @type {Choice | null} */
let open = null;

export function closeMenu() {
  if (menu.contains(document.activeElement)) byId("frame").focus();
  open?.highlights.mark("chosen");
  open = null;
  menu.hidden = true;
  menu.removeAttribute("aria-busy");
}

/** @param {Choice} choice */
export async function openMenu(choice) {
  open = choice;
  choice.highlights.mark("chosen", choice.target.shape);
  menu.setAttribute("aria-busy", "true");
  try {
    const link = choice.addresses.find(({ spot }) => spot.kind === "link")?.spot;
    const look = await send({ do: "look", spot: choice.target.spot, link });
    if (open === choice && view.work) draw(choice, look, view.work);
  } catch (error) {
    closeMenu();
    complain(error);
  }
}

export function placeMenu() {
  if (!open || menu.hidden) return;
  open.highlights.mark("chosen", open.target.shape);
  const box = open.locate(open.target.shape);
  const [roomAbove, roomBelow] = [box.top - 2 * GAP, innerHeight - box.bottom - 2 * GAP];
  const isBelow = menu.scrollHeight < roomBelow || roomBelow > roomAbove;
  // If it fits on neither side it scrolls, so that it does not cover the value.
  menu.style.maxHeight = `${Math.min(Math.max(isBelow ? roomBelow : roomAbove, LEAST_HEIGHT), innerHeight - 2 * GAP)}px`;
  const [width, height] = [menu.offsetWidth, menu.offsetHeight];
  const top = isBelow ? box.bottom + GAP : box.top - GAP - height;
  menu.style.left = `${Math.max(GAP, Math.min(box.left, innerWidth - width - GAP))}px`;
  menu.style.top = `${Math.max(GAP, Math.min(top, innerHeight - height - GAP))}px`;
}

/** The menu stays if the action fails, so that a name can be corrected. @param {Action} action */
async function run(action, doing = "Learning…") {
  const choice = open;
  menu.inert = true;
  const isDone = await act(action, doing);
  menu.inert = false;
  if (!isDone) return menu.querySelector("input")?.focus();
  choice?.highlights.framed.page.getSelection()?.removeAllRanges();
  if (open === choice) closeMenu();
  byId("frame").focus();
}

/** @param {Choice} choice @param {Look} look @param {Work} work */
function draw(choice, look, work) {
  const taken = work.suggested ? [] : work.parts.map((part) => part.name);
  const known = choice.matches.find(({ text }) => text === look.value);
  const { spot } = choice.target;
  const discovered = known && work.suggested ? partOf(known.part) : choice.highlights.framed.discovered(spot);
  const name = h("input", {
    value: choice.typed ?? nameFor(choice.element, spot.kind, discovered?.name, taken),
    placeholder: "Name",
    "aria-label": "Field name",
    required: true,
    spellcheck: "false",
  });
  const alike = h("input", { type: "checkbox" });
  const once = h("input", { type: "checkbox", checked: look.once });
  const listed = h("input", { type: "checkbox" });
  name.addEventListener("input", () => {
    choice.typed = name.value;
  });
  const picked = () => ({ spot, all_alike: alike.checked });
  name.addEventListener("keydown", (event) => {
    const step = { ArrowUp: 1, ArrowDown: -1 }[event.key];
    if (!step) return;
    event.preventDefault();
    widen(choice, step);
  });
  fill(
    menu,
    div("kinds", kinds(choice), widthButtons(choice)),
    h("blockquote", {}, look.value),
    choice.matches.map(rejections),
    choice.matches.length > 0 && h("section", {}, h("h3", {}, "As a new field")),
    form(
      () => run({ do: "name", name: name.value, once: once.checked, lists_records: listed.checked, ...picked() }),
      { class: "naming" },
      name,
      h("button", { class: "primary" }, "Add field"),
    ),
    labelled(alike, look.alike > 1 ? `All ${look.alike} like it, as a list` : "As a list, for records with several"),
    look.once !== null && labelled(once, "It appears once on a page, not in each result"),
    look.mayList && labelled(listed, "This is a category: each item of this list is a record"),
    existingFields(choice, look, picked),
    commands(choice, look, work),
  );
  menu.hidden = false;
  menu.removeAttribute("aria-busy");
  placeMenu();
  name.focus();
  if (choice.typed === undefined) name.select();
  else name.setSelectionRange(name.value.length, name.value.length);
}

/** @param {Choice} choice @param {number} step */
function widen(choice, step) {
  const target = choice.widths[choice.width + step];
  if (target && choice.target.spot.kind === "text") openMenu({ ...choice, width: choice.width + step, target });
}

/** @param {Choice} choice */
function kinds(choice) {
  const targets = [...choice.widths.slice(choice.width, choice.width + 1), ...choice.addresses];
  const buttons = targets.map((target) =>
    button(KINDS[target.spot.kind], () => openMenu({ ...choice, target }), {
      "aria-pressed": String(target === choice.target),
    }),
  );
  return targets.length > 1 ? div("segments", buttons) : h("h3", {}, KINDS[choice.target.spot.kind]);
}

/** @param {Choice} choice */
function widthButtons(choice) {
  if (choice.target.spot.kind !== "text") return null;
  /** @param {string} label @param {string} title @param {number} step */
  const stepper = (label, title, step) =>
    smallButton(label, () => widen(choice, step), {
      class: "quiet",
      title,
      disabled: !choice.widths[choice.width + step],
    });
  return h("div", {}, stepper("Less", "Take less text (↓)", -1), stepper("More", "Take more text (↑)", 1));
}

/** @param {Choice} choice @param {Look} look @param {() => object} picked */
function existingFields(choice, look, picked) {
  const isItsMatch = (/** @type {number} */ id) =>
    choice.matches.some((match) => match.part === id && match.text === look.value);
  const fields = look.fields.filter(({ id }) => !isItsMatch(id)).sort((a, b) => +a.filled - +b.filled);
  const section = h("section", {});
  /** @param {number} part @param {string} how */
  const add = (part, how) => run({ do: "add", part, how, ...picked() });

  /** @param {Part} part */
  function askHow(part) {
    fill(
      section,
      h("h3", {}, "This record has a ", tag(part), " already"),
      button("Use this one instead", () => add(part.id, "instead"), { class: "command" }),
      button("Keep both, as a list", () => add(part.id, "also"), { class: "command" }),
      button("This is in another record", () => add(part.id, "apart"), { class: "command" }),
    );
    section.querySelector("button")?.focus();
    placeMenu();
  }

  const chips = fields.map(({ id, filled }) =>
    button(partOf(id).name, () => (filled ? askHow(partOf(id)) : add(id, "instead")), {
      class: filled ? "tag faint" : "tag",
      "--hue": hueOf(partOf(id)),
    }),
  );
  fill(section, h("h3", {}, "Or it is a value of"), div("chips", chips));
  return fields.length > 0 && section;
}

/** @param {Highlight} highlight */
function rejections({ part, at }) {
  return h(
    "section",
    {},
    h("h3", {}, "Matched as ", tag(partOf(part))),
    div(
      "chips",
      smallButton([icon("close"), "Wrong match"], () => run({ do: "reject", part, at })),
      smallButton("This record has none", () => run({ do: "reject", part, at, absent: true })),
    ),
  );
}

/** @param {Choice} choice @param {Look} look @param {Work} work */
function commands({ highlights, element, addresses, target, cover }, look, work) {
  const link = look.leadsToPage && addresses.find(({ spot }) => spot.kind === "link")?.spot;
  const { at } = target.spot;
  const inItem = work.items.some(({ start, end }) => start <= at && at < end);
  const isFirstPage = work.page.kind === null;
  const following = look.mayAct ? "Follow it anyway, in every record" : "Follow the link to its detail page";
  /** @param {Parameters<typeof icon>[0]} picture @param {string} label @param {() => unknown} action */
  const command = (picture, label, action) => button([icon(picture), label], action, { class: "command" });
  /** @param {(part: Element) => void} change @param {Element} part */
  const restyle = (change, part) => () => {
    change(part);
    closeMenu();
    highlights.draw(work);
  };
  const section = sectionBehind(element);
  const offered = [
    section && command("down", "Show the section that this opens", restyle(showSection, section)),
    link &&
      (inItem || !isFirstPage || !look.once || look.fields.length > 0) &&
      command("link", following, () => run({ do: "follow", spot: link }, "Following…")),
    link &&
      !look.inRecord &&
      isFirstPage &&
      command("globe", "Start from this link", () => run({ do: "go", spot: link }, "Opening…")),
    link && !inItem && command("pages", "This leads to the next page", () => run({ do: "next", at: link.at })),
    inItem && command("close", "This is not a record", () => run({ do: "dismiss", at })),
    cover && command("close", "Hide this box", restyle(hide, cover)),
  ];
  const caution =
    link &&
    look.mayAct &&
    inItem &&
    h("small", { class: "warning" }, "This link may do something, or lead to no page.");
  return offered.some(Boolean) && h("section", { class: "commands" }, caution, offered);
}

addEventListener("pointerdown", (event) => {
  if (!(/** @type {Element} */ (event.target).closest("#menu, #toast"))) closeMenu();
});
