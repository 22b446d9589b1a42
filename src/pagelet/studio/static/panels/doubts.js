// The records on which rules that fit all the picks disagree.

import { button, emptyState, h, icon, smallButton, tag } from "../dom.js";
import { reveal } from "../stage/frame.js";
import { act, partOf } from "../store.js";

/** @param {Work} work */
export function doubts(work) {
  if (!work.doubts.length) {
    const advice = "When rules that fit your picks disagree about a record, it comes up here for you to decide.";
    return emptyState("check", "No doubts", advice);
  }
  return [
    h(
      "div",
      { class: "scroller cards", "data-key": "doubts" },
      work.doubts.map((doubt) => card(doubt, work)),
    ),
    h("p", { class: "advice" }, icon("pointer"), "If no answer is right, show the record and click its true value."),
  ];
}

/** @param {Doubt} doubt @param {Work} work */
function card(doubt, work) {
  async function show() {
    if (doubt.page === work.page.number || (await act({ do: "show", page: doubt.page }))) reveal(doubt);
  }

  const answers = doubt.readings.map((text, reading) => {
    const settle = () => act({ do: "settle", part: doubt.part, doubt: doubt.index, reading }, "Learning…");
    const said = doubt.ofRecord ? (text === "yes" ? "Yes, it is one" : "No, leave it out") : text;
    const label = [h("span", {}, said ?? h("i", {}, "It has none")), reading === 0 && h("small", {}, "as read now")];
    return button(label, settle, { class: "answer" });
  });
  const question = doubt.ofRecord
    ? ["Is this a ", tag(partOf(doubt.part)), "?"]
    : ["Which is its ", tag(partOf(doubt.part)), "?"];
  return h(
    "article",
    { class: "card doubt" },
    h("header", {}, h("h3", {}, question), smallButton("Show", show)),
    doubt.near && h("blockquote", {}, doubt.near),
    answers,
  );
}
