// The frame that shows the page. No script runs in it: all its listeners are ours, and live out here.

import { byId } from "../dom.js";
import { act, update, view } from "../store.js";
import { ENTERABLE, senderAt, submit } from "./forms.js";
import { FramedPage, offsetOf } from "./framed-page.js";
import { Highlights } from "./highlights.js";
import { closeMenu, openMenu, placeMenu } from "./menu.js";
import { drawBars } from "./toolbar.js";
import { coverAround, uncover } from "./visibility.js";

const NARROWEST_LAYOUT = 1040; // In a narrower frame the page is scaled, so that it keeps its desktop look.
const WIDEST_LAYOUT = 1400; // A page of a fixed width is scaled to fit, up to this.
const STYLE_PATIENCE = 3000; // Milliseconds.
const PRESSABLE = "a, button, input, [role=button], [role=link]";
const frame = /** @type {HTMLIFrameElement} */ (byId("frame"));
const viewport = byId("viewport");

/** @type {Highlights | null} */
let highlights = null;
/** Where the keyboard is. @type {Node | null} */
let cursor = null;
/** A record to show once its page has loaded. @type {Span | null} */
let awaited = null;
/** @type {(event: KeyboardEvent) => void} */
let passKey = () => {};
let shownPage = -1;
let isPointing = false; // At the link to the next page.
let layoutWidth = NARROWEST_LAYOUT;
let scale = 1;

/** @param {Work} work */
export function drawStage(work) {
  drawBars(work, { isPointing, startPointing, stopPointing, showNext });
  if (work.page.number === shownPage) return highlights?.draw(work);
  shownPage = work.page.number;
  closeMenu();
  [highlights, cursor] = [null, null];
  viewport.setAttribute("aria-busy", "true");
  frame.contentWindow?.location.replace(new URL(`pages/${shownPage}`, location.href)); // Back must not turn pages.
  attachWhenStyled(shownPage, performance.now() + STYLE_PATIENCE);
}

/** The load event would also wait for the slowest image. @param {number} number @param {number} deadline */
function attachWhenStyled(number, deadline) {
  const page = frame.contentDocument;
  if (number !== shownPage) return;
  const isParsed = page?.URL.endsWith(`/pages/${number}`) && page.readyState !== "loading";
  const isStyled =
    page?.readyState === "complete" || [...(page?.querySelectorAll("link") ?? [])].every((link) => link.sheet);
  if (page && isParsed && (isStyled || performance.now() > deadline)) attach(page);
  else requestAnimationFrame(() => attachWhenStyled(number, deadline));
}

/** @param {Document} page */
function attach(page) {
  uncover(page);
  const { scrollWidth, clientWidth } = page.scrollingElement ?? page.documentElement;
  if (scrollWidth > clientWidth && scrollWidth <= WIDEST_LAYOUT) {
    layoutWidth = Math.max(layoutWidth, scrollWidth + frame.offsetWidth - clientWidth);
    rescale();
  }
  highlights = new Highlights(new FramedPage(page));
  page.addEventListener("mousemove", onMove);
  page.addEventListener("mouseleave", () => highlights?.mark("hover"));
  page.addEventListener("click", onClick, true);
  page.addEventListener("keydown", onKey);
  for (const type of ["auxclick", "dragstart", "submit"])
    page.addEventListener(type, (event) => event.preventDefault());
  page.addEventListener("scroll", (event) => (event.target === page ? placeMenu() : redrawSoon()), true);
  page.addEventListener("load", redrawSoon, true);
  page.fonts.addEventListener("loadingdone", redrawSoon);
  for (const link of page.querySelectorAll("a")) link.draggable = false;
  redraw();
  viewport.removeAttribute("aria-busy");
  if (awaited) reveal(awaited);
}

let redrawing = 0;

function redrawSoon() {
  cancelAnimationFrame(redrawing);
  redrawing = requestAnimationFrame(redraw);
}

function redraw() {
  if (view?.work?.page.number === shownPage) highlights?.draw(view.work);
  placeMenu();
}

/** @param {MouseEvent} event */
function onMove(event) {
  const element = /** @type {Element} */ (event.target);
  if (isPointing) return highlights?.mark("hover", element.closest(PRESSABLE));
  const node =
    event.buttons || element.closest(ENTERABLE) ? null : highlights?.framed.nodeAt(event.clientX, event.clientY);
  highlights?.mark("hover", node && !senderAt(element) ? highlights.framed.likeliest(node)?.shape : null);
}

/** @param {MouseEvent} event */
function onClick(event) {
  const element = /** @type {Element} */ (event.target);
  const selected = highlights?.framed.selected(); // A label's own text is picked by selecting it.
  const control = (!selected && element.closest("label")?.control) || element.closest(ENTERABLE);
  if (!isPointing && control?.matches(ENTERABLE)) return closeMenu();
  event.preventDefault();
  closeMenu();
  const sender = senderAt(element);
  if (isPointing) return pointAt(element);
  if (sender) return submit(sender);
  const isByKey = event.detail === 0; // Enter on a link.
  const point = isByKey ? undefined : new DOMPoint(event.clientX, event.clientY);
  const node = point ? highlights?.framed.nodeAt(point.x, point.y) : (highlights?.framed.runsOf(element)[0] ?? element);
  const first = selected && highlights?.framed.nodes.get(selected.spot.at);
  if (first) choose(first, point, selected);
  else if (node) choose(node, point);
}

/** @param {Node} node @param {DOMPoint} [point] @param {Target} [selected] */
function choose(node, point, selected) {
  if (!highlights) return;
  const { framed } = highlights;
  const isText = framed.runs.has(node);
  const { widths, likeliest } = isText ? framed.widenings(node) : { widths: [], likeliest: 0 };
  const texts = selected ? [selected, ...widths] : widths;
  const width = selected ? 0 : likeliest;
  const addresses = framed.addresses(node);
  const target = texts[width] ?? addresses[0];
  const element = /** @type {Element} */ (isText ? node.parentElement : node);
  cursor = node;
  highlights.mark("hover");
  const matches = selected ? [] : highlights.at(node, point).slice(0, 2);
  const cover = coverAround((point && framed.page.elementFromPoint(point.x, point.y)) ?? element);
  if (target) openMenu({ highlights, element, cover, widths: texts, width, addresses, target, matches, locate });
}

/** @param {KeyboardEvent} event */
function onKey(event) {
  const element = /** @type {Element} */ (event.target);
  const isPlain = !event.ctrlKey && !event.metaKey && !event.altKey;
  const step = /** @type {1 | -1 | undefined} */ ({ ArrowRight: 1, ArrowLeft: -1 }[event.key]);
  if (element.matches(ENTERABLE)) {
    if (event.key !== "Enter" || !isPlain || element.matches("textarea")) return passKey(event);
    submit(element);
  } else if (step && isPlain) {
    moveCursor(step);
  } else if (event.key === "Enter" && isPlain && cursor && !element.matches(PRESSABLE)) {
    if (isPointing) pointAt(/** @type {Element} */ (cursor.parentElement));
    else choose(cursor);
  } else if (event.key === "Delete" && cursor) {
    const [match] = highlights?.at(cursor) ?? [];
    if (match) act({ do: "reject", part: match.part, at: match.at }, "Learning…");
  } else return passKey(event);
  event.preventDefault();
}

/** @param {1 | -1} step */
function moveCursor(step) {
  if (!highlights) return;
  /** @type {HTMLElement | null} */ (highlights.framed.page.activeElement)?.blur();
  cursor = highlights.framed.neighbour(cursor, step);
  cursor?.parentElement?.scrollIntoView({ block: "nearest" });
  highlights.mark("hover", cursor && highlights.framed.likeliest(cursor)?.shape);
}

/** @param {Range | Element} shape */
function locate(shape) {
  const [box, origin] = [shape.getBoundingClientRect(), frame.getBoundingClientRect()];
  return new DOMRect(origin.x + box.x * scale, origin.y + box.y * scale, box.width * scale, box.height * scale);
}

function startPointing() {
  isPointing = true;
  showNext();
  update();
}

export function stopPointing() {
  if (!isPointing) return;
  isPointing = false;
  update();
}

/** @param {Element} element */
function pointAt(element) {
  const control = element.closest(PRESSABLE) ?? element;
  isPointing = false;
  act({ do: "next", at: offsetOf(control) }, "Trying that link…");
}

function showNext() {
  const control = view.work && highlights?.nextControls(view.work).at(-1);
  control?.scrollIntoView({ block: "center" });
}

/** Outlines a record of the shown page. @param {Span | null} span */
export function outlineRecord(span) {
  highlights?.mark("hover", span);
}

/** Scrolls to a record. @param {Span} span */
export function reveal(span) {
  awaited = highlights ? null : span;
  const node = highlights?.framed.nodesIn(span)[0];
  const element = /** @type {Element | undefined} */ (
    node && highlights?.framed.runs.has(node) ? node.parentElement : node
  );
  element?.scrollIntoView({ block: "center" });
  highlights?.mark("chosen", span);
}

/** @param {(event: KeyboardEvent) => void} listener Gets the keys that mean nothing to the page. */
export function onKeyInFrame(listener) {
  passKey = listener;
}

function rescale() {
  if (!viewport.clientWidth) return;
  scale = Math.max(0.6, Math.min(1, viewport.clientWidth / layoutWidth));
  viewport.style.setProperty("--scale", String(scale));
  redrawSoon();
}

new ResizeObserver(rescale).observe(viewport);
