// The first screen, and the ways to open something.

import { button, byId, div, fill, form, h, icon, labelled, notice } from "./dom.js";
import { act, complain, view } from "./store.js";

const LARGEST_UPLOAD = 100_000_000;
const STEPS = [
  ["Open a search", "Log in and fill its form right in the page."],
  ["Click what you want", "Name one value, and all like it light up."],
  ["Get every record", "Across next pages and links, and then what changes."],
];

/** @param {File} file @returns {Promise<[string, string]>} */
function encoded(file) {
  return new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () =>
      resolve([file.webkitRelativePath || file.name, String(reader.result).split(";base64,")[1] ?? ""]);
    reader.onerror = () => reject(new Error(`${file.name} cannot be read. For a folder, use "Open a folder".`));
    reader.readAsDataURL(file);
  });
}

/** @param {File[]} files */
async function upload(files) {
  if (files.reduce((sum, file) => sum + file.size, 0) > LARGEST_UPLOAD) {
    return complain("Those files are over 100 MB. Type their folder's path instead.");
  }
  const read = await Promise.all(files.map(encoded)).catch(complain);
  if (read?.length) await act({ do: "upload", files: Object.fromEntries(read) }, "Reading the pages…");
}

/** @param {boolean} isFolder */
export function chooseFiles(isFolder) {
  const chooser = h("input", { type: "file", multiple: true, webkitdirectory: isFolder });
  chooser.addEventListener("change", () => upload([...(chooser.files ?? [])]));
  chooser.click();
}

export function drawStart() {
  if (byId("start").childElementCount) return; // What was typed stays when an address fails.
  const address = h("input", {
    value: view.source,
    placeholder: "https://example.com/search?q=…",
    "aria-label": "Address",
    spellcheck: "false",
    required: true,
  });
  const scripts = h("input", { type: "checkbox", checked: view.browser });
  const open = () => act({ do: "open", source: address.value, browser: scripts.checked }, "Opening the page…");
  fill(
    byId("start"),
    h("h1", {}, "Show it a result or two."),
    h("p", { class: "lead" }, "It gets every result, behind every link, and tells you what changed."),
    form(open, { class: "opening" }, icon("globe"), address, h("button", { class: "primary" }, "Open")),
    div(
      "ways",
      labelled(scripts, "The site is built by scripts"),
      button([icon("file"), "Open saved pages"], () => chooseFiles(false), { class: "quiet" }),
      button([icon("folder"), "Open a folder"], () => chooseFiles(true), { class: "quiet" }),
    ),
    view.openError && notice("bad", view.openError),
    h(
      "ol",
      { class: "steps" },
      STEPS.map(([heading, text]) => h("li", {}, h("b", {}, heading), text)),
    ),
  );
  address.focus();
}

addEventListener("dragover", (event) => event.dataTransfer?.types.includes("Files") && event.preventDefault());
addEventListener("drop", (event) => {
  if (!event.dataTransfer?.files.length) return;
  event.preventDefault();
  upload([...event.dataTransfer.files]);
});
