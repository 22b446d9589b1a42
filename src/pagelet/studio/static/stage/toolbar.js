// Above the page: where it is, and the way in. Below: its neighbours, and the link to the next page.

import { byId, div, fill, form, h, icon, iconButton, markSent, smallButton } from "../dom.js";
import { chooseFiles } from "../start.js";
import { act, view } from "../store.js";

/** @typedef {{ isPointing: boolean, startPointing(): void, stopPointing(): void, showNext(): void }} Pointer */

/** @param {number} page */
const show = (page) => act({ do: "show", page }, "Fetching its detail pages…");

/** @param {Work} work @param {Pointer} pointer */
export function drawBars(work, pointer) {
  const address = h("input", {
    value: work.page.url,
    "aria-label": "Address",
    spellcheck: "false",
    "data-key": "address",
  });
  const isDetail = work.page.kind !== null;
  const runsScripts = isDetail ? view.browserDetails : view.browser;
  function open() {
    markSent(address);
    act({ do: "open", source: address.value }, "Opening the page…");
  }

  const scripts = smallButton("Scripts", () => act({ do: "scripts", run: !runsScripts }, "Opening the page…"), {
    class: "quiet",
    title: "Fetch pages like this one with a browser that runs their scripts",
    "aria-pressed": String(runsScripts),
  });
  const request = smallButton("Find the data", () => act({ do: "request" }, "Trying the page's requests…"), {
    class: "quiet",
    title: "Look for the request that the page's script gets the records with, so that runs need no browser",
  });
  fill(
    byId("toolbar"),
    isDetail && smallButton([icon("left"), "Back"], () => show(work.home)),
    form(open, { class: "address" }, icon("globe"), address, !isDetail && entryChips()),
    /^https?:/.test(view.source) && !view.request && scripts,
    view.browser && !view.request && work.rows.length > 0 && request,
    iconButton("file", "Open saved pages", () => chooseFiles(false)),
  );
  fill(byId("footing"), pointer.isPointing ? pointing(work, pointer) : [pager(work), nextLink(work, pointer)]);
  byId("footing").classList.toggle("asking", pointer.isPointing);
}

function entryChips() {
  /** @param {Child} label @param {string} undoing @param {string | null} name */
  const chip = (label, undoing, name) =>
    h(
      "span",
      { class: "chip" },
      label,
      iconButton("close", undoing, () => act({ do: "unfill", name }, "Opening the page…")),
    );
  return [
    view.request && h("span", { class: "chip request", title: view.request }, icon("pulse"), "Data request"),
    view.user !== null && chip([icon("lock"), view.user || "logged in"], "Forget the login", null),
    Object.entries(view.fill).map(([name, value]) => chip(`${name} = ${value}`, `Leave ${name} alone`, name)),
  ];
}

/** @param {Work} work */
function pager({ page, siblings }) {
  const index = siblings.indexOf(page.number);
  const noun = page.kind === null ? "Sample page" : "Detail page";
  const [before, after] = [siblings[index - 1], siblings[index + 1]];
  return div(
    "turning",
    iconButton("left", "Previous sample", () => show(before), { disabled: before === undefined, "data-key": "before" }),
    index < 0 ? "An earlier page" : `${noun} ${index + 1} of ${siblings.length}`,
    iconButton("right", "Next sample", () => show(after), { disabled: after === undefined, "data-key": "after" }),
  );
}

/** @param {Work} work @param {Pointer} pointer */
function nextLink({ next, items }, pointer) {
  if (!items.length) return null;
  const isFound = next !== null && next.url !== null;
  const found = smallButton([icon("check"), "Next page found"], pointer.showNext, {
    class: "quiet good",
    title: next?.url,
  });
  return div(
    "turning",
    isFound ? found : "No next page",
    smallButton(isFound ? "Correct it" : "Point at it", pointer.startPointing, { "data-key": "point" }),
  );
}

/** @param {Work} work @param {Pointer} pointer */
function pointing({ next }, pointer) {
  function none() {
    pointer.stopPointing();
    act({ do: "next" });
  }

  return [
    div("turning", icon("pointer"), "Click the link or button that leads to the next page."),
    div(
      "turning",
      next && smallButton("There is none", none),
      smallButton("Cancel", pointer.stopPointing, { "data-key": "point" }),
    ),
  ];
}
