import { button, byId, div, fill, form, h } from "./dom.js";
import { confirm, messageOf, send, update, view } from "./store.js";

const dialog = /** @type {HTMLDialogElement} */ (byId("dialog"));
const KEYS = [
  ["← →", "In the page, go from value to value"],
  ["Enter", "Pick that value; then add the field"],
  ["↑ ↓", "While naming, take more or less of the text"],
  ["Delete", "In the page, reject that match"],
  ["Esc", "Close the menu"],
  ["Ctrl Z", "Undo; with Shift, redo"],
  ["Ctrl Enter", "Run"],
  ["Ctrl S", "Save the wrapper"],
];

/** @param {string} heading @param {Child[]} content */
export function showDialog(heading, ...content) {
  dialog.setAttribute("aria-label", heading);
  fill(dialog, h("h2", {}, heading), content);
  if (!dialog.open) dialog.showModal();
}

export function closeDialog() {
  dialog.close();
}

export function showKeys() {
  const keycaps = (/** @type {string} */ keys) => keys.split(" ").map((key) => h("kbd", {}, key));
  const rows = KEYS.map(([keys, meaning]) => [h("dt", {}, keycaps(keys)), h("dd", {}, meaning)]);
  const close = button("Close", closeDialog);
  showDialog("Keyboard", h("dl", { class: "keys" }, rows), div("buttons", close));
}

export function showSave() {
  const path = h("input", { value: view.file, required: true, spellcheck: "false" });
  const problem = h("p", { class: "problem", role: "alert" });
  const submit = h("button", { class: "primary" }, "Save");
  let toReplace = "";

  async function save() {
    submit.disabled = true;
    dialog.setAttribute("aria-busy", "true");
    try {
      const answer = await send({ do: "save", path: path.value, overwrite: toReplace === path.value });
      if (answer.exists) {
        toReplace = path.value;
        problem.textContent = `${path.value} holds something else. Replace it, or choose another name.`;
        submit.textContent = "Replace";
        return;
      }
      dialog.close();
      update(answer);
      confirm(`Saved ${view.file}`);
    } catch (error) {
      problem.textContent = messageOf(error);
    } finally {
      submit.disabled = false;
      dialog.removeAttribute("aria-busy");
    }
  }

  path.addEventListener("input", () => {
    problem.textContent = "";
    submit.textContent = "Save";
  });
  const cancel = button("Cancel", closeDialog);
  showDialog(
    "Save the wrapper",
    h("p", {}, "One readable JSON file with the rules and the way into the site. It holds no password."),
    form(save, {}, h("label", {}, "File", path), problem, div("buttons", cancel, submit)),
  );
}
