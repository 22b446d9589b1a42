import { showKeys, showSave } from "./dialogs.js";
import { button, byId, div, fill, h, icon, iconButton } from "./dom.js";
import { startRun } from "./panels/run.js";
import { act, route, view } from "./store.js";

const SCREENS = { teach: "Teach", run: "Results", watch: "Watch" };
const root = document.documentElement;
root.dataset.theme = localStorage.getItem("theme") ?? "";

function switchTheme() {
  const isDark = root.dataset.theme
    ? root.dataset.theme === "dark"
    : matchMedia("(prefers-color-scheme: dark)").matches;
  root.dataset.theme = isDark ? "light" : "dark";
  localStorage.setItem("theme", root.dataset.theme);
}

/** @param {string} screen */
export function drawHeader(screen) {
  const hasFields = Boolean(view.work?.columns.length);
  const links = Object.entries(SCREENS).map(([name, label]) =>
    h("a", { href: `#${name}`, "data-key": name, "aria-current": name === route().screen && "page" }, label),
  );
  const undo = { disabled: !view.canUndo, "data-key": "undo" };
  const redo = { disabled: !view.canRedo, "data-key": "redo" };
  const state = view.saved ? "Saved" : "Unsaved changes";
  const kept = view.draftFile && `They are kept in ${view.draftFile} until you save`;
  fill(
    byId("header"),
    div("brand", h("img", { src: "logo.svg", alt: "" }), h("b", {}, "pagelet"), h("span", {}, "studio")),
    (view.work || view.hasFile || view.hasRepository) &&
      h("nav", { class: "segments", "aria-label": "Screens" }, links),
    div(
      "tools",
      (view.hasFile || !view.saved) &&
        h("span", { class: "filed", title: kept }, view.hasFile && h("b", {}, view.file), state),
      screen === "teach" && iconButton("undo", "Undo", () => act({ do: "undo" }), undo),
      screen === "teach" && iconButton("redo", "Redo", () => act({ do: "undo", again: true }), redo),
      iconButton("keys", "Keyboard shortcuts", showKeys, { "data-key": "keys" }),
      iconButton("theme", "Switch between light and dark", switchTheme, { "data-key": "theme" }),
      view.work && button("Save", showSave, { disabled: !hasFields, "data-key": "save" }),
      view.work && button([icon("play"), "Run"], () => startRun(), { class: "primary", disabled: !hasFields }),
    ),
  );
}
