// A name to offer for a new field, from what the page itself calls the value.

const MEANINGLESS = /\d|^(col|row|text|item|value|cell|inner|wrap|content|link|field|data|mw|odd|even|bold|small)$/;
const LONGEST_LABEL = 30;
const MOST_CLASSES = 2; // More are likely to describe its style.

/** @param {string | null | undefined} text */
function asName(text) {
  const words = (text ?? "").toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? [];
  const name = words.join("_");
  return name.length <= LONGEST_LABEL && /\p{L}/u.test(name) ? name : "";
}

/** @param {Element} element */
function byLabel(element) {
  for (const holder of [element, element.parentElement, element.closest("td, dd")]) {
    const before = holder?.previousElementSibling;
    const isRowHead = before?.matches("th") && before.parentElement?.childElementCount === 2;
    if (before?.matches("dt, label") || isRowHead || /[:：]\s*$/.test(before?.textContent ?? "")) {
      return asName(before?.textContent);
    }
  }
  return "";
}

/** @param {Element} element */
function byColumn(element) {
  const cell = /** @type {HTMLTableCellElement | null} */ (element.closest("td, th"));
  const head = cell?.closest("table")?.rows[0].cells[cell.cellIndex];
  return head && head !== cell && head.matches("th")
    ? asName((head.querySelector("a:not(:empty)") ?? head).textContent)
    : "";
}

/** @param {Element} element */
function byMarkup(element) {
  // In a JSON or XML answer, the class is the value's path.
  if (element.matches("p[class^='$']")) return asName(element.className.split(".").at(-1));
  if (element.closest("h1, h2, h3, h4")) return "title";
  for (const holder of [element, element.parentElement]) {
    const classes = [...(holder?.classList ?? [])];
    const words = classes.length > MOST_CLASSES ? [] : classes.map((name) => name.split(/[-_:]+/).at(-1) ?? "");
    const word = holder?.getAttribute("itemprop") ?? words.find((last) => last.length > 2 && !MEANINGLESS.test(last));
    if (word) return asName(word);
  }
  return "";
}

/** @param {Element} element @param {Spot["kind"]} kind @param {string | undefined} discovered @param {string[]} taken */
export function nameFor(element, kind, discovered, taken) {
  const stem =
    discovered || (kind === "text" ? byLabel(element) || byColumn(element) || byMarkup(element) || "text" : kind);
  let name = stem;
  for (let number = 2; taken.includes(name); number += 1) name = `${stem}_${number}`;
  return name;
}
