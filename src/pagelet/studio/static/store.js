// The server holds the work. This holds its latest view, and asks for changes.

import { byId, fill, h, iconButton, notice, sentence, smallButton } from "./dom.js";

const TOAST_SECONDS = 3;
const changes = new EventTarget();
/** @type {View} */
export let view;
let pending = 0;
/** The latest change that was asked for. @type {Promise<unknown>} */
let latestChange = Promise.resolve();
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

/** The server's answer. @param {Action} action @param {Promise<unknown>} [earlier] Is answered first. */
export async function send(action, earlier) {
  const address = `act?page=${view?.work?.page.number}`;
  const options = { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(action) };
  await earlier;
  try {
    return await (await request(address, options)).json();
  } finally {
    await pointerReleased();
  }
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
 * @param {Action} action @param {string} doing @param {Promise<unknown>} [earlier]
 */
export async function ask(action, doing = "Working…", earlier) {
  pending += 1;
  byId("waiting").textContent = doing;
  document.body.setAttribute("aria-busy", "true");
  try {
    const answer = await send(action, earlier);
    fill(byId("toast"));
    return answer;
  } catch (error) {
    complain(error);
    return null;
  } finally {
    pending -= 1;
    if (!pending) {
      byId("waiting").textContent = "";
      document.body.removeAttribute("aria-busy");
    }
  }
}

/**
 * Does something to the work, and tells whether it was done. Changes go one at a time, so the latest is drawn last.
 * @param {Action} action @param {string} [doing]
 */
export async function act(action, doing) {
  const asked = ask(action, doing, latestChange);
  latestChange = asked;
  const answer = await asked;
  if (answer || view) update(answer ?? {});
  const restore = answer?.canRestore && smallButton("Keep those", () => act({ do: "restore" }, "Learning…"));
  if (answer?.notice) showToast("warning", answer.notice, restore);
  return answer !== null;
}

/** Drawing an answer during a click would remove the control that is being clicked. */
async function pointerReleased() {
  while (document.querySelector(":is(button, a, input, label, summary):active, :is(select:open)")) {
    await new Promise(requestAnimationFrame);
  }
}

/** It stays until it is dismissed, or until the next action. @param {"bad" | "warning"} tone @param {string} message @param {Child} [action] */
function showToast(tone, message, action) {
  clearTimeout(toastTimer);
  fill(byId("toast"), notice(tone, message, [action, iconButton("close", "Dismiss", () => fill(byId("toast")))]));
}

/** @param {unknown} problem An error or its message. */
export function complain(problem) {
  showToast("bad", messageOf(problem));
}

/** @param {unknown} problem */
export function messageOf(problem) {
  return sentence(problem instanceof Error ? problem.message : String(problem));
}

/** @param {string} message */
export function confirm(message) {
  clearTimeout(toastTimer);
  fill(byId("toast"), notice("good", message));
  toastTimer = setTimeout(() => fill(byId("toast")), TOAST_SECONDS * 1000);
}

/** Makes a loop that polls the server start only if it is not running. @param {() => Promise<void>} loop */
export function poller(loop) {
  let isRunning = false;
  return async () => {
    if (isRunning) return;
    isRunning = true;
    await loop().catch(complain);
    isRunning = false;
  };
}

/** A plain link could not say why a file cannot be written. @param {string} address @param {string} name */
export async function download(address, name) {
  try {
    const href = URL.createObjectURL(await (await request(address)).blob());
    h("a", { href, download: name }).click();
    URL.revokeObjectURL(href);
  } catch (error) {
    complain(error);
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
