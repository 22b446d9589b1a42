// The colours over the page. They are in a shadow tree inside the frame, so they scroll with it and escape its styles.

import { hueOf } from "../dom.js";
import { partOf } from "../store.js";
import { covers } from "./framed-page.js";

/** @import { FramedPage } from "./framed-page.js" */

const MOST_HIGHLIGHTS = 3000;
const STYLE = `
  div div { position: absolute; box-sizing: border-box; border-radius: 4px; --ink: oklch(0.56 0.19 var(--hue)) }
  .item { border: 1.5px solid oklch(0.6 0.17 277 / 0.55); border-radius: 6px }
  .item.suggested { border-style: dashed; border-color: oklch(0.55 0.2 277 / 0.85) }
  .value { background: oklch(0.7 0.18 var(--hue) / 0.2); box-shadow: 0 0 0 1px oklch(0.6 0.18 var(--hue) / 0.55) }
  .value.suggested { background: oklch(0.7 0.18 var(--hue) / 0.13); box-shadow: none }
  .value.picked { box-shadow: 0 0 0 2px var(--ink) }
  .address { border: 2px solid var(--ink) }
  .address.suggested { border-width: 1px }
  .fanout { border-bottom: 2px dotted oklch(0.5 0.2 277); border-radius: 0 }
  .next { border: 2px solid oklch(0.55 0.14 160); --ink: oklch(0.5 0.13 160) }
  .hover { box-shadow: 0 0 0 2px oklch(0.55 0.22 277 / 0.75); background: oklch(0.6 0.2 277 / 0.07) }
  .chosen { box-shadow: 0 0 0 2px oklch(0.51 0.23 277), 0 0 0 6px oklch(0.6 0.2 277 / 0.25) }
  [data-label]::after {
    content: attr(data-label); position: absolute; bottom: 100%; left: -2px; margin-bottom: 1px; padding: 0 5px;
    font: 600 11px/15px system-ui, sans-serif; color: white; background: var(--ink); border-radius: 4px; white-space: pre;
  }`;

/** A box for each line of a text. @param {Range | Element} shape */
function boxesOf(shape) {
  /** @type {DOMRect[]} */
  const lines = [];
  // The content of a closed `details` element has boxes, but is not shown.
  const holder = "startContainer" in shape ? shape.startContainer.parentElement : shape;
  if (holder?.closest("details:not([open]) > :not(summary)")) return lines;
  // The box of an inline element, such as a link around a card, leaves out the images and blocks in it.
  const whole = (/** @type {Element} */ element) =>
    union(
      [element, ...element.children]
        .map((part) => part.getBoundingClientRect())
        .filter((box, at) => !at || box.width > 1),
    );
  for (const box of "startContainer" in shape ? shape.getClientRects() : [whole(shape)]) {
    if (box.width < 1 || box.height < 1) continue;
    const last = lines.at(-1);
    const middle = box.top + box.height / 2;
    if (last && last.top < middle && middle < last.bottom) lines[lines.length - 1] = union([last, box]);
    else lines.push(box);
  }
  return lines;
}

/** @param {DOMRect[]} boxes */
function union(boxes) {
  const [left, top] = [Math.min(...boxes.map((box) => box.left)), Math.min(...boxes.map((box) => box.top))];
  const [right, bottom] = [Math.max(...boxes.map((box) => box.right)), Math.max(...boxes.map((box) => box.bottom))];
  return new DOMRect(left, top, right - left, bottom - top);
}

export class Highlights {
  /** @param {FramedPage} framed */
  constructor(framed) {
    this.framed = framed;
    const { page } = framed;
    this.host = page.createElement("pagelet-highlights");
    this.host.style.cssText = "all:initial;position:absolute;top:0;left:0;z-index:2147483647;pointer-events:none";
    const style = Object.assign(page.createElement("style"), { textContent: STYLE });
    this.layers = {
      work: page.createElement("div"),
      hover: page.createElement("div"),
      chosen: page.createElement("div"),
    };
    this.host.attachShadow({ mode: "open" }).append(style, ...Object.values(this.layers));
    page.documentElement.append(this.host);
    /** @type {{ highlight: Highlight, shape: Range | Element }[]} */
    this.drawn = [];
  }

  /** @param {Work} work */
  draw(work) {
    this.framed.extents = work.extents;
    const state = work.suggested ? " suggested" : "";
    this.drawn = work.highlights.slice(0, MOST_HIGHLIGHTS).flatMap((highlight) => {
      const shape = this.framed.shapeOf(highlight);
      return shape ? [{ highlight, shape }] : [];
    });
    const items = work.items.flatMap((item) => this.boxes(this.outlineOf(item), `item${state}`, 5, 0));
    const values = this.drawn.flatMap(({ highlight, shape }) => {
      const part = partOf(highlight.part);
      const look = part.node === "fanout" ? "fanout" : highlight.last === null ? "address" : "value";
      const boxes = this.boxes(boxesOf(shape), `${look}${state}${highlight.picked ? " picked" : ""}`, 1);
      for (const box of boxes) {
        box.style.setProperty("--hue", String(hueOf(part)));
        box.dataset.field = part.name;
      }
      return boxes;
    });
    const next = this.nextControls(work).flatMap((control) => this.boxes(boxesOf(control), "next", 3));
    if (next.length) next[next.length - 1].dataset.label = "next page";
    this.layers.work.replaceChildren(...items, ...values, ...next);
  }

  /** @param {Work} work */
  nextControls({ next }) {
    const byPath = next?.path ? [this.framed.page.querySelector(next.path)] : [];
    const found = [...(next?.tags ?? []).map((at) => this.framed.nodes.get(at)), ...byPath];
    return /** @type {Element[]} */ (found.filter(Boolean));
  }

  /** @param {"hover" | "chosen"} layer @param {Range | Element | Span | null} [what] */
  mark(layer, what) {
    const boxes = !what ? [] : "getClientRects" in what ? boxesOf(what) : this.outlineOf(what);
    this.layers[layer].replaceChildren(...this.boxes(boxes, layer, 2));
  }

  /** The box around a record. @param {Span} span */
  outlineOf(span) {
    /** @type {Node[]} */
    const tops = [];
    for (const node of this.framed.nodesIn(span)) if (!tops.at(-1)?.contains(node)) tops.push(node);
    const shapes = tops.map((node) =>
      this.framed.runs.has(node) ? this.framed.range([node]) : /** @type {Element} */ (node),
    );
    const boxes = shapes.flatMap(boxesOf);
    return boxes.length ? [union(boxes)] : [];
  }

  /** The fields' matches on a node, the smallest first. @param {Node} node @param {DOMPoint} [point] */
  at(node, point) {
    const found = this.drawn.filter(({ highlight, shape }) => {
      if (partOf(highlight.part)?.node !== "element") return false;
      if (!("startContainer" in shape)) return shape.contains(node);
      return point ? boxesOf(shape).some((box) => covers(box, point.x, point.y)) : shape.intersectsNode(node);
    });
    /** @param {Highlight} highlight */
    const size = (highlight) => (highlight.last === null ? Number.MAX_SAFE_INTEGER : highlight.text.length);
    return found.map(({ highlight }) => highlight).sort((a, b) => size(a) - size(b));
  }

  /** @param {DOMRect[]} places @param {string} className @param {number} margin Sideways. */
  boxes(places, className, margin, above = margin) {
    const origin = this.host.getBoundingClientRect();
    return places.map(({ left, top, width, height }) => {
      const box = Object.assign(this.framed.page.createElement("div"), { className });
      box.style.left = `${left - origin.left - margin}px`;
      box.style.top = `${top - origin.top - above}px`;
      box.style.width = `${width + 2 * margin}px`;
      box.style.height = `${height + 2 * above}px`;
      return box;
    });
  }
}
