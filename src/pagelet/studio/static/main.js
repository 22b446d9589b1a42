import { showKeys, showSave } from "./dialogs.js";
import { byId } from "./dom.js";
import { drawHeader } from "./header.js";
import { drawRun, startRun } from "./panels/run.js";
import { drawSide } from "./panels/side.js";
import { drawWatch } from "./panels/watch.js";
import { drawStage, onKeyInFrame, stopPointing } from "./stage/frame.js";
import { closeMenu } from "./stage/menu.js";
import { drawStart } from "./start.js";
import { act, onChange, route, update, view } from "./store.js";

function draw() {
  const { work } = view;
  const screen = route().screen === "teach" && !work ? "start" : route().screen;
  for (const main of document.querySelectorAll("main")) main.hidden = main.id !== screen;
  drawHeader(screen);
  if (screen === "start") drawStart();
  if (screen === "run") drawRun();
  drawWatch(screen === "watch");
  if (screen === "teach" && work) {
    drawSide(work);
    drawStage(work);
  } else closeMenu();
}

/** @param {KeyboardEvent} event */
function onShortcut(event) {
  const isTyping = /** @type {Element} */ (event.target).matches("input, textarea, select");
  const key = `${event.ctrlKey || event.metaKey ? "Ctrl+" : ""}${event.key.toLowerCase()}`;
  if (key === "escape") {
    closeMenu();
    stopPointing();
    return;
  }
  if (key === "Ctrl+s" && view.work) showSave();
  else if (key === "Ctrl+enter" && view.work) startRun();
  else if (key === "Ctrl+z" && !isTyping) act({ do: "undo", again: event.shiftKey });
  else if (key === "Ctrl+y" && !isTyping) act({ do: "undo", again: true });
  else if (key === "?" && !isTyping) showKeys();
  else return;
  event.preventDefault();
}

function makeResizable() {
  const divider = byId("divider");
  /** @param {number} width */
  const resize = (width) => byId("teach").style.setProperty("--side", `${width}px`);
  divider.addEventListener("pointerdown", (event) => divider.setPointerCapture(event.pointerId));
  divider.addEventListener("pointermove", (event) => {
    if (divider.hasPointerCapture(event.pointerId)) resize(innerWidth - event.clientX);
  });
  divider.addEventListener("keydown", (event) => {
    const step = { ArrowLeft: 40, ArrowRight: -40 }[event.key];
    if (step) resize(byId("side").offsetWidth + step);
  });
}

onChange(draw);
addEventListener("hashchange", () => view && update());
addEventListener("keydown", onShortcut);
onKeyInFrame(onShortcut);
makeResizable();
act({ do: "view" }, "Opening…");
