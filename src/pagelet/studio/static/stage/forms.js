// A form in the frame can be filled but not sent. What was entered goes to the server, which sends it as a run would.

import { act } from "../store.js";

/** @typedef {HTMLInputElement & HTMLSelectElement} Control */

const BUTTON = "button, input:is([type=submit i], [type=image i], [type=button i])";
export const ENTERABLE = `:is(input, select, textarea):not([type=hidden i], [type=reset i], [type=file i], ${BUTTON})`;

/** @param {Control} control */
function handleOf(control) {
  const label = control.getAttribute("aria-label") ?? control.getAttribute("placeholder");
  return control.name || control.id || label || `${control.localName}[type="${control.type}"]`;
}

/** @param {Control} control */
function isChanged(control) {
  if (control.localName === "select") {
    const isPreset = [...control.options].some((option) => option.defaultSelected);
    if (!isPreset && !control.multiple) return control.selectedIndex > 0;
    return [...control.options].some((option) => option.selected !== option.defaultSelected);
  }
  return isTick(control) ? control.checked !== control.defaultChecked : control.value !== control.defaultValue;
}

/** @param {Control} control */
function isTick(control) {
  return ["checkbox", "radio"].includes(control.type);
}

/** @param {Control[]} group The controls of one name. */
function valueOfGroup(group) {
  const [first] = group;
  const values = group.flatMap((control) => {
    if (control.localName === "select") return [...control.selectedOptions].map((option) => option.value);
    return isTick(control) && !control.checked ? [] : [control.value];
  });
  if (isTick(first) && !values.length) return group.length === 1 ? "off" : "";
  return values.length === 1 ? values[0] : values;
}

/** The controls that go with a button or a control: its form's, or else those that only scripts read. @param {Element} element */
function controlsWith(element) {
  const { form } = /** @type {Control} */ (element);
  const all = /** @type {Control[]} */ ([...element.ownerDocument.querySelectorAll(ENTERABLE)]);
  return all.filter((control) => control.form === form && !control.disabled);
}

/** The button at this element, if it sends something that can be filled. @param {Element} element */
export function senderAt(element) {
  const button = /** @type {HTMLButtonElement | null} */ (element.closest(BUTTON));
  const controls = button ? controlsWith(button) : [];
  return (button?.form ? controls.length : controls.some(isChanged)) ? button : null;
}

/** @param {Element} element The button that was pressed, or the control in which Enter was. */
export function submit(element) {
  const controls = controlsWith(element);
  const passwords = controls.filter((control) => control.matches("[type=password i]")).map(handleOf);
  const changed = controls.filter(isChanged);
  const handles = new Set((changed.length ? changed : controls.slice(0, 1)).map(handleOf));
  const values = Object.fromEntries(
    [...handles].map((handle) => [handle, valueOfGroup(controls.filter((control) => handleOf(control) === handle))]),
  );
  const { name, value } = /** @type {Control} */ (element);
  if (name && element.matches(BUTTON) && !passwords.length) values[name] = value;
  return act({ do: "submit", values, passwords }, passwords.length ? "Logging in…" : "Searching…");
}
