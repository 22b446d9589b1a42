// The page in the frame, and the way between its nodes and offsets in its source.

import { cardLinks } from "./visibility.js";

const EMPHASIS = "b, strong, em, i, u, mark, font, sub, sup, wbr, [class*=match i], [class*=highlight i]";
const BACKGROUND = "[style*='url(']";
// Shops style a price's sign, its whole part and its cents apart.
const ONE_AMOUNT = /^(?=.*[\p{Sc}.,])\p{Sc}?\s*\d+([.,\s]\d{3})*([.,]\s*\d{0,2})?\s*\p{Sc}?$/su;
const MOST_WIDENINGS = 6;

/** @param {DOMRect} box @param {number} x @param {number} y */
export function covers(box, x, y) {
  return box.left - 1 <= x && x <= box.right + 1 && box.top - 1 <= y && y <= box.bottom + 1;
}

/** @param {Element} element */
export function offsetOf(element) {
  return Number(element.getAttribute("data-pl"));
}

/** The index of the first offset that is not below `at`. @param {number[]} offsets @param {number} at */
function bisect(offsets, at) {
  let [low, high] = [0, offsets.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (offsets[middle] < at) low = middle + 1;
    else high = middle;
  }
  return low;
}

/** @param {string} character */
function isBlank(character) {
  return /[\s\u00ad\u200b\u200e\u200f]/.test(character);
}

export class FramedPage {
  /** @param {Document} page */
  constructor(page) {
    this.page = page;
    /** Values that were discovered. @type {Extent[]} */
    this.extents = [];
    this.cardLinks = cardLinks(page);
    /** Each run of text with its offset, in the order shown. @type {Map<Node, number>} */
    this.runs = new Map();
    const walker = page.createTreeWalker(page, NodeFilter.SHOW_COMMENT | NodeFilter.SHOW_TEXT);
    let at = null;
    for (let node = walker.nextNode(); node; node = walker.nextNode()) {
      if (node.nodeType === Node.TEXT_NODE && at !== null) this.runs.set(node, at);
      at = node.nodeType === Node.COMMENT_NODE ? Number(node.nodeValue) : null;
    }
    const elements = [...page.querySelectorAll("[data-pl]")].reverse(); // Of a misnested tag's copies, the first wins.
    /** @type {Map<number, Node>} */
    this.nodes = new Map(elements.map((element) => [offsetOf(element), element]));
    for (const [run, offset] of this.runs) this.nodes.set(offset, run);
    this.offsets = [...this.nodes.keys()].sort((a, b) => a - b);
  }

  /** The runs and elements that begin in a span of the source. @param {Span} span */
  nodesIn({ start, end }) {
    const offsets = this.offsets.slice(bisect(this.offsets, start), bisect(this.offsets, end));
    return offsets.map((at) => /** @type {Node} */ (this.nodes.get(at)));
  }

  /** @param {Node[]} nodes */
  range(nodes) {
    const range = this.page.createRange();
    range.setStartBefore(nodes[0]);
    range.setEndAfter(nodes[nodes.length - 1]);
    return range;
  }

  /** Where a match is. Of longer runs, only its own characters count. @param {Highlight} highlight */
  shapeOf({ first, last, text }) {
    const nodes = this.nodesIn({ start: first, end: (last ?? first) + 1 });
    if (last === null) return /** @type {Element | undefined} */ (nodes.find((node) => !this.runs.has(node)));
    /** @type {[Node, number][]} */
    const places = [];
    let shown = "";
    for (const run of nodes.filter((node) => this.runs.has(node))) {
      (run.nodeValue ?? "").split("").forEach((character, index) => {
        if (isBlank(character)) return;
        places.push([run, index]);
        shown += character;
      });
    }
    if (!places.length) return undefined;
    const wanted = text.split("").filter((character) => !isBlank(character));
    const found = shown.indexOf(wanted.join(""));
    const [from, to] =
      found < 0 ? [places[0], places[places.length - 1]] : [places[found], places[found + wanted.length - 1]];
    const range = this.page.createRange();
    range.setStart(...from);
    range.setEnd(to[0], to[1] + 1);
    return range;
  }

  /** What is under a point, even where something transparent lies over it. @param {number} x @param {number} y */
  nodeAt(x, y) {
    const elements = this.page.elementsFromPoint(x, y);
    for (const element of elements) {
      if (element.matches("img[src]")) return element;
      const runs = [...element.childNodes].filter((node) => this.runs.has(node));
      const run = runs.find((text) => [...this.range([text]).getClientRects()].some((box) => covers(box, x, y)));
      if (run) return run;
    }
    const holder = elements[0];
    const isCell = holder && holder.querySelectorAll("*").length < 4 && this.runsOf(holder).length === 1;
    if (isCell) return this.runsOf(holder)[0];
    return holder?.matches(BACKGROUND) ? holder : this.linkAround(holder);
  }

  /** The link that holds an element, or lies over its card. @param {Element | null | undefined} element */
  linkAround(element) {
    const card = [...this.cardLinks.keys()].findLast((outer) => outer.contains(element ?? null));
    return element?.closest("a[href]") ?? (card && this.cardLinks.get(card)) ?? null;
  }

  /** @param {Node} element */
  runsOf(element) {
    const runs = [];
    const walker = this.page.createTreeWalker(element, NodeFilter.SHOW_TEXT);
    for (let node = walker.nextNode(); node; node = walker.nextNode()) if (this.runs.has(node)) runs.push(node);
    return runs;
  }

  /** @param {Node[]} runs @returns {Target} */
  text(runs) {
    const offsets = runs.map((run) => this.runs.get(run) ?? 0).sort((a, b) => a - b);
    return { spot: { kind: "text", at: offsets[0], last: offsets[offsets.length - 1] }, shape: this.range(runs) };
  }

  /** The selected text, if there is any. @returns {Target | null} */
  selected() {
    const selection = this.page.getSelection();
    if (!selection?.rangeCount || selection.isCollapsed) return null;
    const range = selection.getRangeAt(0).cloneRange();
    const parts = this.runsOf(/** @type {Element} */ (range.commonAncestorContainer.parentNode ?? this.page))
      .filter((run) => range.intersectsNode(run))
      .map((run) => {
        const from = run === range.startContainer ? range.startOffset : 0;
        return {
          run,
          text: (run.nodeValue ?? "").slice(from, run === range.endContainer ? range.endOffset : undefined),
        };
      })
      .filter(({ text }) => text.trim());
    if (!parts.length) return null;
    const { spot } = this.text(parts.map(({ run }) => run));
    const isWhole = parts.every(({ run, text }) => text.trim() === run.nodeValue?.trim());
    const selected = parts.length === 1 ? parts[0].text : parts.map(({ text }) => text).join("");
    return { spot: isWhole ? spot : { ...spot, selected }, shape: range };
  }

  /** The texts that a click on a run may mean, the narrowest first, and which is the likeliest. @param {Node} run */
  widenings(run) {
    const widths = [[run]];
    let likeliest = 0;
    for (let element = run.parentElement; element && widths.length < MOST_WIDENINGS; element = element.parentElement) {
      if (element.matches("body, html")) break;
      const runs = this.runsOf(element);
      if (runs.length === widths[widths.length - 1].length) continue;
      if (likeliest === widths.length - 1 && this.isOnePhrase(element, run)) likeliest += 1;
      widths.push(runs);
    }
    const targets = widths.map((runs) => this.text(runs));
    const known = targets.findIndex(({ spot }) => this.discovered(spot));
    return { widths: targets, likeliest: known < 0 ? likeliest : known };
  }

  /** @param {Spot} spot */
  discovered({ at, last }) {
    return this.extents.find(({ start, end }) => start === at && end - 1 === last);
  }

  /**
   * Whether an element is one text with some words stressed or linked, rather than several values or a label and one.
   * @param {Element} element @param {Node} run
   */
  isOnePhrase(element, run) {
    const isInline = [...element.children].every((child) => getComputedStyle(child).display.startsWith("inline"));
    if (isInline && ONE_AMOUNT.test(element.textContent?.trim() ?? "")) return true;
    const children = [...element.children].filter((child) => child.matches("br") || this.runsOf(child).length);
    const own = [...element.childNodes].filter((node) => this.runs.has(node));
    const isLabelled = /[:：]\s*$/.test(this.runsOf(element)[0].nodeValue ?? "") && !element.matches("a");
    if (element.matches("a"))
      return children.every((child) => child.matches(own.length ? `${EMPHASIS}, span:not([class])` : EMPHASIS));
    const inLink = element.contains(run.parentElement?.closest("a") ?? null);
    const isProse = own.reduce((sum, node) => sum + (node.nodeValue?.trim().length ?? 0), 0) > 40;
    const isPlain = children.every((child) => child.matches(EMPHASIS) || (isProse && child.matches("a, code")));
    return own.length > 0 && isPlain && !inLink && (isProse || !isLabelled);
  }

  /** The link and the image that a node is part of. @param {Node} node @returns {Target[]} */
  addresses(node) {
    const element = this.runs.has(node) ? node.parentElement : /** @type {Element} */ (node);
    const [image, link] = [element?.matches(`img[src], ${BACKGROUND}`) && element, this.linkAround(element)];
    return [
      ...(image ? [{ spot: /** @type {Spot} */ ({ kind: "image", at: offsetOf(image) }), shape: image }] : []),
      ...(link ? [{ spot: /** @type {Spot} */ ({ kind: "link", at: offsetOf(link) }), shape: link }] : []),
    ];
  }

  /** What a click on a node most likely means. @param {Node} node */
  likeliest(node) {
    if (!this.runs.has(node)) return this.addresses(node)[0];
    const { widths, likeliest } = this.widenings(node);
    return widths[likeliest];
  }

  /** The next run or image that can be seen. @param {Node | null} from @param {1 | -1} step */
  neighbour(from, step) {
    const at = from && (this.runs.get(from) ?? offsetOf(/** @type {Element} */ (from)));
    for (let index = at === null ? 0 : bisect(this.offsets, at) + step; index in this.offsets; index += step) {
      const node = /** @type {Element} */ (this.nodes.get(this.offsets[index]));
      if ((this.runs.has(node) || node.matches("img[src]")) && this.range([node]).getBoundingClientRect().width > 1) {
        return node;
      }
    }
    return from;
  }
}
