// The server holds the work. This holds its latest view, and asks for changes.

import { button, byId, fill, h, icon, iconButton } from "./dom.js";

const TOAST_SECONDS = 3;
const changes = new EventTarget();
/** @type {View} */
export let view;
let pending = 0;
let toastTimer = 0;

/** @param {() => void} listener */
export function onChange(listener) {
  changes.addEventListener("change", listener);
}

/** @param {Partial<View>} news */
export function update(news = {}) {
  view = { ...view, ...news };
  changes.dispatchEvent(new Event("change"));
}

/** The server's answer. @param {Action} action */
export async function send(action) {
  const options = { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(action) };
  return (await request(`act?page=${view?.work?.page.number}`, options)).json();
}

/** Throws with the server's message. @param {string} address @param {RequestInit} [options] */
async function request(address, options) {
  const response = await fetch(address, options).catch(() => {
    throw new Error("The studio has stopped. Run `pagelet studio` again.");
  });
  if (response.ok) return response;
  if (response.status >= 500) throw new Error("That met a fault in pagelet, shown in its terminal. Your work is kept.");
  const isJson = response.headers.get("Content-Type")?.includes("json");
  throw new Error(isJson ? (await response.json()).error : await response.text());
}

/**
 * As `send`, but it shows that it is waiting, and on failure says why and gives null.
 * @param {Action} action @param {string} doing
 */
export async function ask(action, doing = "Working…") {
  pending += 1;
  byId("waiting").textContent = doing;
  document.body.setAttribute("aria-busy", "true");
  try {
    const answer = await send(action);
    fill(byId("toast"));
    return answer;
  } catch (error) {
    complain(/** @type {Error} */ (error).message);
    return null;
  } finally {
    await pointerReleased();
    pending -= 1;
    if (!pending) {
      byId("waiting").textContent = "";
      document.body.removeAttribute("aria-busy");
    }
  }
}

/** Does something to the work, and tells whether it was done. @param {Action} action @param {string} [doing] */
export async function act(action, doing) {
  const answer = await ask(action, doing);
  if (answer || view) update(answer ?? {});
  if (answer?.notice) warn(answer.notice, answer.canRestore);
  return answer !== null;
}

/** Leaving a box sends its text. Drawing the answer at once would remove the control that is being clicked. */
async function pointerReleased() {
  while (document.querySelector(":is(button, a, input, label):active, :is(select:open)")) {
    await new Promise(requestAnimationFrame);
  }
}

/** @param {string} message @param {boolean} canRestore */
function warn(message, canRestore) {
  const restore = canRestore && button("Keep those", () => act({ do: "restore" }, "Learning…"), { class: "small" });
  showToast("warning", message, restore);
}

/** It stays until it is dismissed, or until the next action. @param {string} tone @param {string} message @param {Child} more */
function showToast(tone, message, more) {
  clearTimeout(toastTimer);
  const dismiss = iconButton("close", "Dismiss", () => fill(byId("toast")));
  fill(byId("toast"), h("div", { class: tone }, icon("alert"), h("p", {}, sentence(message)), more, dismiss));
}

/** @param {string} message */
export function complain(message) {
  showToast("bad", message, null);
}

/** @param {string} message */
export function confirm(message) {
  clearTimeout(toastTimer);
  fill(byId("toast"), h("div", { class: "good" }, icon("check"), h("p", {}, message)));
  toastTimer = setTimeout(() => fill(byId("toast")), TOAST_SECONDS * 1000);
}

/** @param {string} message */
export function sentence(message) {
  return message.replace(/^[a-z](?=[a-z]* )/, (letter) => letter.toUpperCase());
}

/** A plain link could not say why a file cannot be written. @param {string} address @param {string} name */
export async function download(address, name) {
  try {
    const href = URL.createObjectURL(await (await request(address)).blob());
    h("a", { href, download: name }).click();
    URL.revokeObjectURL(href);
  } catch (error) {
    complain(/** @type {Error} */ (error).message);
  }
}

/** @param {number} id */
export function partOf(id) {
  return /** @type {Part} */ (view.work?.parts.find((part) => part.id === id));
}

/** The screen, and its tab. They are in the address, so that a reload and Back keep them. */
export function route() {
  const [screen, tab] = location.hash.slice(1).split("/");
  return { screen: ["run", "watch"].includes(screen) ? screen : "teach", tab };
}
