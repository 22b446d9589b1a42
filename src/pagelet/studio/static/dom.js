// Building the interface. A string always becomes a text node, so no value can become markup.

const SVG = "http://www.w3.org/2000/svg";
const HUES = [262, 150, 45, 355, 215, 305, 95, 185, 20, 240];
const ICONS = {
  undo: "M9 14 4 9l5-5M4 9h10a6 6 0 0 1 0 12h-3",
  redo: "m15 14 5-5-5-5M20 9H10a6 6 0 0 0 0 12h3",
  play: "M7 4.5v15l12-7.5z",
  stop: "M6 6h12v12H6z",
  check: "m5 12.5 4.5 4.5L19 7",
  close: "M6 6l12 12M18 6 6 18",
  left: "m14 6-6 6 6 6",
  right: "m10 6 6 6-6 6",
  up: "m6 14 6-6 6 6",
  down: "m6 10 6 6 6-6",
  link: "M7 17 17 7M9 7h8v8",
  globe: "M12 3a9 9 0 1 0 0 18 9 9 0 0 0 0-18M3 12h18M12 3c-5 5-5 13 0 18M12 3c5 5 5 13 0 18",
  file: "M14 3H6v18h12V7zM14 3v4h4",
  folder: "M3 6h6l2 2h10v11H3z",
  download: "M12 4v11m-5-4 5 5 5-5M5 20h14",
  copy: "M9 9h11v11H9zM15 5V4H4v11h1",
  trash: "M4 7h16M9 7V4h6v3M6 7l1 13h10l1-13",
  pointer: "m5 4 5.5 16 2.5-7 7-2.5z",
  list: "M9 6h11M9 12h11M9 18h11M4 6h.01M4 12h.01M4 18h.01",
  pages: "M8 8h12v12H8zM4 16V4h12",
  lock: "M6 11h12v9H6zM8 11V8a4 4 0 0 1 8 0v3",
  search: "M11 4a7 7 0 1 0 0 14 7 7 0 0 0 0-14m5 12 4 4",
  alert: "M12 4 2.5 20h19zM12 10v4m0 3h.01",
  pulse: "M3 12h4l3-7 4 14 3-7h4",
  theme: "M20 14.5A8 8 0 0 1 9.5 4 8 8 0 1 0 20 14.5",
  keys: "M3 6h18v12H3zM7 10h.01M12 10h.01M17 10h.01M8 14h8",
};

/** @typedef {keyof typeof ICONS} Icon */
/** @typedef {Record<string, unknown>} Properties */

/**
 * @template {keyof HTMLElementTagNameMap} Name
 * @param {Name} name
 * @param {Properties} properties Attributes, `on…` listeners and `--…` style variables.
 * @param {Child[]} children
 */
export function h(name, properties = {}, ...children) {
  return withContent(document.createElement(name), properties, children);
}

/** @param {string} name @param {Properties} properties @param {Child[]} children */
export function svg(name, properties = {}, ...children) {
  return withContent(document.createElementNS(SVG, name), properties, children);
}

/**
 * @template {HTMLElement | SVGElement} Made
 * @param {Made} element @param {Properties} properties @param {Child[]} children
 */
function withContent(element, properties, children) {
  for (const [key, value] of Object.entries(properties)) {
    if (value === false || value === null || value === undefined) continue;
    if (key.startsWith("on")) element.addEventListener(key.slice(2), /** @type {EventListener} */ (value));
    else if (key.startsWith("--")) element.style.setProperty(key, String(value));
    else element.setAttribute(key, value === true ? "" : String(value));
  }
  element.append(...nodes(children));
  return element;
}

/** @param {Child} child @returns {(Node | string)[]} */
function nodes(child) {
  if (Array.isArray(child)) return child.flatMap(nodes);
  if (child === null || child === undefined || child === false) return [];
  return [typeof child === "number" ? String(child) : child];
}

/** @param {string} id */
export function byId(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}

/**
 * Replaces an element's content. Whatever has a `data-key` keeps its focus, its scroll position and what is being typed.
 * @param {HTMLElement} element @param {Child[]} children
 */
export function fill(element, ...children) {
  const keyed = () => /** @type {NodeListOf<HTMLElement>} */ (element.querySelectorAll("[data-key]"));
  const before = new Map(
    [...keyed()].map((old) => [
      old.dataset.key,
      { top: old.scrollTop, left: old.scrollLeft, focused: old === document.activeElement, typed: takeTyped(old) },
    ]),
  );
  element.replaceChildren(...nodes(children));
  for (const drawn of keyed()) {
    const was = before.get(drawn.dataset.key);
    if (was?.top || was?.left) drawn.scrollTo(was.left, was.top);
    if (was?.focused) drawn.focus({ preventScroll: true });
    if (was?.typed && drawn instanceof HTMLInputElement) {
      drawn.value = was.typed.text;
      drawn.setSelectionRange(was.typed.start, was.typed.end);
    }
  }
}

/** The unsent text of the focused box, which will then not send it as it is removed. @param {HTMLElement} box */
function takeTyped(box) {
  if (!(box instanceof HTMLInputElement) || box !== document.activeElement || !markSent(box)) return null;
  return { text: box.value, start: box.selectionStart, end: box.selectionEnd };
}

/** Notes that a box's text has been dealt with, and tells whether it was new. @param {HTMLInputElement} box */
export function markSent(box) {
  const isNew = box.value !== box.defaultValue;
  box.defaultValue = box.value;
  return isNew;
}

/** @param {string} className @param {Child[]} children */
export function div(className, ...children) {
  return h("div", { class: className }, children);
}

/** @param {Icon} name */
export function icon(name) {
  return svg("svg", { class: "icon", viewBox: "0 0 24 24", "aria-hidden": "true" }, svg("path", { d: ICONS[name] }));
}

/** @param {Child} label @param {() => unknown} onclick @param {Properties} more */
export function button(label, onclick, more = {}) {
  return h("button", { type: "button", onclick: () => onclick(), ...more }, label);
}

/** @param {Child} label @param {() => unknown} onclick @param {Properties} more */
export function smallButton(label, onclick, more = {}) {
  return button(label, onclick, { ...more, class: `small ${more.class ?? ""}` });
}

/** @param {Icon} name @param {string} label @param {() => unknown} onclick @param {Properties} more */
export function iconButton(name, label, onclick, more = {}) {
  return button(icon(name), onclick, { class: "quiet square", title: label, "aria-label": label, ...more });
}

/** @param {() => unknown} onsubmit @param {Properties} more @param {Child[]} children */
export function form(onsubmit, more, ...children) {
  const made = h("form", more, children);
  made.addEventListener("submit", (event) => {
    event.preventDefault();
    onsubmit();
  });
  return made;
}

/** @param {string[][]} choices Values and their labels. @param {string | null | undefined} chosen @param {Properties} more */
export function select(choices, chosen, more) {
  const options = choices.map(([value, label]) => h("option", { value, selected: value === chosen }, label ?? value));
  return h("select", more, options);
}

/** @param {HTMLInputElement} box @param {string} label */
export function labelled(box, label) {
  return h("label", { class: "tick" }, box, label);
}

/** @param {string} label @param {Child} heads @param {Child} rows */
export function table(label, heads, rows) {
  const sections = [h("thead", {}, h("tr", {}, h("td"), heads)), h("tbody", {}, rows)];
  return h(
    "div",
    { class: "scroller", "data-key": label },
    h("table", { class: "grid", "aria-label": label }, sections),
  );
}

/** @param {"bad" | "warning" | "good"} tone @param {Child} text @param {Child} [action] */
export function notice(tone, text, action) {
  const message = h("p", {}, typeof text === "string" ? sentence(text) : text);
  return div(`notice ${tone}`, icon(tone === "good" ? "check" : "alert"), message, action);
}

/** @param {string} message */
export function sentence(message) {
  return message.replace(/^[a-z](?=[a-z]* )/, (letter) => letter.toUpperCase());
}

/** @param {Icon} name @param {string} heading @param {string} advice @param {Child[]} more */
export function emptyState(name, heading, advice, ...more) {
  const picture = div("empty-icon", icon(name));
  return div("empty", picture, h("h2", {}, heading), h("p", {}, advice), more);
}

/** @param {Part | undefined} part */
export function hueOf(part) {
  return HUES[(part?.colour ?? 0) % HUES.length];
}

/** A field's name, in its colour. @param {Part} part */
export function tag(part) {
  return h("span", { class: part.node === "element" ? "tag" : "tag plain", "--hue": hueOf(part) }, part.name);
}

/** @param {number} amount @param {string} thing */
export function counted(amount, thing) {
  return `${amount.toLocaleString("en")} ${thing}${amount === 1 ? "" : "s"}`;
}
