// Inserts and updates above the line, deletes below it: one bar a run.

import { div, h, svg } from "../dom.js";
import { KINDS, when } from "./changes.js";

const [WIDTH, HEIGHT, LEFT, TOP, BOTTOM] = [520, 190, 30, 10, 26];
const [FEWEST_SLOTS, MOST_BARS, WIDEST_BAR] = [8, 60, 26];

/** @param {StoredRun[]} all @param {StoredRun} chosen @param {(run: StoredRun) => void} choose */
export function chart(all, chosen, choose) {
  const runs = all.slice(-MOST_BARS);
  const highest = Math.max(1, ...runs.map((run) => run.insert + run.update));
  const lowest = Math.max(0, ...runs.map((run) => run.delete));
  const unit = (HEIGHT - TOP - BOTTOM) / (highest + lowest);
  const zero = TOP + highest * unit;
  const slot = (WIDTH - LEFT) / Math.max(runs.length, FEWEST_SLOTS);
  const width = Math.min(WIDEST_BAR, slot * 0.7);

  const levels = [...new Set([highest, 0, -lowest])].map((level) => {
    const y = zero - level * unit;
    const isCrowded = level !== 0 && Math.abs(y - zero) < 12;
    const label = svg("text", { x: LEFT - 8, y: y + 4, "text-anchor": "end" }, Math.abs(level));
    return [svg("line", { x1: LEFT, x2: WIDTH, y1: y, y2: y, class: level === 0 && "zero" }), !isCrowded && label];
  });

  const bars = runs.map((run, index) => {
    const left = LEFT + index * slot;
    /** @param {ChangeKind} kind @param {number} y */
    const bar = (kind, y) =>
      run[kind] > 0 &&
      svg("rect", { class: kind, x: left + (slot - width) / 2, y, width, height: run[kind] * unit, rx: 2 });
    const isQuiet = run.insert + run.update + run.delete === 0;
    return svg(
      "g",
      { onclick: () => choose(run), class: run === chosen && "chosen" },
      svg("title", {}, `${when(run)}: ${run.summary}`),
      svg("rect", { class: "slot", x: left, y: 0, width: slot, height: HEIGHT - BOTTOM + 6, rx: 6 }),
      bar("insert", zero - run.insert * unit),
      bar("update", zero - (run.insert + run.update) * unit),
      bar("delete", zero),
      isQuiet &&
        svg("circle", {
          class: run.status === "complete" ? "quiet" : run.status,
          cx: left + slot / 2,
          cy: zero,
          r: 3.5,
        }),
    );
  });

  const lastAt = LEFT + runs.length * slot;
  const dates = [
    svg("text", { x: LEFT, y: HEIGHT - 4 }, when(runs[0])),
    lastAt > WIDTH / 2 && svg("text", { x: lastAt, y: HEIGHT - 4, "text-anchor": "end" }, when(runs[runs.length - 1])),
  ];
  const label = "Inserts, updates and deletes in each run. The list of runs has the same figures.";
  const legend = Object.entries(KINDS).map(([kind, word]) => h("span", { class: kind }, word));
  return [
    svg(
      "svg",
      { class: "chart", viewBox: `0 0 ${WIDTH} ${HEIGHT}`, role: "img", "aria-label": label },
      levels,
      bars,
      dates,
    ),
    div("legend", legend),
  ];
}
