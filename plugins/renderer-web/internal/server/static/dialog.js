// The one dialog. The server draws it; this opens it, places it and gives it keys.

import { field, forIME, intend, keep } from "./composer.js";
import { element } from "./dom.js";
import { link } from "./link.js";

export const dialog = element("dialog", HTMLDialogElement);

/** The serial number of the dialog that is shown, or 0. */
let shown = 0;
/** The number of the last intent that closed a dialog. */
let closedAt = 0;
/** The control that asked for the next dialog. @type {Element | undefined} */
let opener;

/** @param {Element | undefined} control */
export function anchorTo(control) {
  opener = control && !dialog.contains(control) ? control : undefined;
}

/** The number of the intent by which a key asked for a dialog, and what has been typed since. */
const ahead = { seq: 0, text: "" };
/** The prompt that is being edited, while it has changes that the server lacks. */
let edited = "";

/** Asks for a dialog by keyboard. @param {string} name */
export function openDialog(name) {
  if (link.status !== "connected") return;
  opener = undefined;
  Object.assign(ahead, { seq: intend({ do: "dialog", value: name }), text: "" });
}

/** Keeps a key for the dialog that is on its way, and says whether it did. @param {KeyboardEvent} event */
export function typesAhead({ key, ctrlKey, metaKey, altKey }) {
  if (link.journal.ack >= ahead.seq || link.status !== "connected" || ctrlKey || metaKey || altKey) return false;
  if (key === "Backspace") ahead.text = ahead.text.slice(0, -1);
  else if (key.length === 1) ahead.text += key;
  return true;
}

/** Shows the dialog with a serial number, or none for 0. @param {number} serial */
export function syncDialog(serial) {
  if (link.journal.ack < closedAt) return;
  if (serial !== shown) {
    if (edited) keep(edited); // a renderer that was restarted has no dialog
    edited = "";
    shown = serial;
    if (serial) present();
    else hide();
  }
  // Text with no control in it can be scrolled by keyboard only if it takes the focus itself.
  const body = dialog.querySelector(".body");
  if (body?.querySelector("button, :is(input, textarea, select):enabled") === null) body.setAttribute("tabindex", "0");
  else body?.removeAttribute("tabindex");
  if (!items().some((item) => item.matches(".chosen"))) choose(picksFirst() ? firstChoice() : undefined);
}

/** Returns what has been filled into the dialog. @returns {import("./link.js").Intent["form"]} */
export function filledIn() {
  /** @type {{text?: string, values: Record<string, string>, secrets: Record<string, string>}} */
  const form = { values: {}, secrets: {} };
  for (const input of /** @type {NodeListOf<HTMLInputElement>} */ (dialog.querySelectorAll(".body :is(input, textarea, select)"))) {
    const name = input.dataset.field;
    if (name === undefined) form.text = input.value;
    else if (input.type === "password") form.secrets[name] = input.value;
    else form.values[name] = input.type === "checkbox" ? String(input.checked) : input.value;
  }
  return form;
}

/** Puts a suggestion into its field. @param {HTMLElement} control */
export function suggest(control) {
  const input = control.closest(".field")?.querySelector("input");
  if (input) input.value = control.dataset.value ?? "";
  input?.focus();
}

/** Leaves the suggestions that have what is typed in their field. @param {HTMLInputElement} input */
function narrowSuggestions(input) {
  for (const option of input.closest(".field")?.querySelectorAll("button") ?? []) {
    option.style.display = option.textContent?.toLowerCase().includes(input.value.trim().toLowerCase()) ? "" : "none";
  }
}

function present() {
  const beside = dialog.querySelector(".menu") && opener?.isConnected ? opener.getBoundingClientRect() : undefined;
  opener = undefined;
  dialog.removeAttribute("style");
  dialog.classList.toggle("anchored", Boolean(beside));
  if (!dialog.open) dialog.showModal();
  if (beside) {
    const below = beside.top < innerHeight / 2;
    dialog.style.left = `${Math.max(8, Math.min(beside.left, innerWidth - dialog.offsetWidth - 8))}px`;
    dialog.style[below ? "top" : "bottom"] = `${6 + (below ? beside.bottom : innerHeight - beside.top)}px`;
  }
  const first = ["[autofocus]", "button.item[aria-current]", "button.item", "button"].map((s) => dialog.querySelector(s)).find(Boolean);
  if (first instanceof HTMLElement) first.focus();
  if ((first instanceof HTMLInputElement && first.type !== "checkbox") || first instanceof HTMLTextAreaElement) {
    first.setSelectionRange(first.matches("input:not(#query)") ? 0 : first.value.length, first.value.length);
  }
  if (ahead.text && first?.id === "query") setQuery(ahead.text);
  ahead.text = "";
  goBack();
}

/** Where each dialog of diffs was left, by the serial number that its controls carry. @type {Map<string, {top: number, value: string}>} */
const left = new Map();

/** A dialog of diffs that comes back from under another is as it was left. */
function goBack() {
  const controls = [...dialog.querySelectorAll("button")].filter((control) => control.closest(".wide") && control.dataset.index);
  const place = left.get(controls[0]?.dataset.index ?? "");
  if (!place) return;
  controls.find((control) => control.dataset.value === place.value)?.focus({ preventScroll: true });
  dialog.querySelector(".body")?.scrollTo(0, place.top);
}

function hide() {
  shown = 0;
  dialog.close();
  const back = document.activeElement;
  if (!(back instanceof HTMLElement)) return;
  // Chromium gives a field the focus back without its caret, and keys then go nowhere.
  back.blur();
  (back.closest("#filter, #listing, #messages") ? back : field).focus();
}

export function closeDialog() {
  edited = "";
  closedAt = intend({ do: "close", index: shown });
  hide();
}

const items = () => [...dialog.querySelectorAll("button")].filter((button) => button.matches(".item"));

/** In a list that is narrowed by typing and has no button of its own, Enter takes the first item. */
const picksFirst = () => Boolean(dialog.querySelector("#query") && !dialog.querySelector("#submit"));

/** What is in use stays so on a bare Enter. */
const firstChoice = () => (element("query", HTMLInputElement).value ? undefined : items().find((item) => item.ariaCurrent)) ?? items()[0];

/** @param {HTMLElement | undefined} item */
function choose(item) {
  dialog.querySelector(".chosen")?.classList.remove("chosen");
  item?.classList.add("chosen");
  item?.scrollIntoView({ block: "nearest" });
}

/** Puts text in the dialog's search field, as if typed. @param {string} text */
export function setQuery(text) {
  const query = element("query", HTMLInputElement);
  query.value = text;
  query.focus();
  intend({ do: "query", value: text });
}

dialog.addEventListener("input", ({ target }) => {
  if (target instanceof HTMLInputElement && target.id === "query") intend({ do: "query", value: target.value });
  else if (target instanceof HTMLInputElement) narrowSuggestions(target);
  if (target instanceof HTMLTextAreaElement) edited = target.value;
});

dialog.addEventListener("click", ({ target }) => {
  const { index, value = "" } = (target instanceof Element && target.closest(".wide") && target.closest("button")?.dataset) || {};
  if (index) left.set(index, { top: dialog.querySelector(".body")?.scrollTop ?? 0, value });
  if (target instanceof Element && target.id === "submit" && link.status === "connected") edited = "";
});

dialog.addEventListener("cancel", (event) => {
  event.preventDefault();
  closeDialog();
});

/** A form is closed only on purpose, because its text would be lost. */
export const holdsForm = () => dialog.open && dialog.querySelector(".body :is(input, textarea, select)") !== null;

dialog.addEventListener("mousedown", ({ target }) => {
  if (target === dialog && !holdsForm()) closeDialog();
});

dialog.addEventListener("submit", (event) => event.preventDefault());

dialog.addEventListener("keydown", async (event) => {
  const { key, target } = event;
  if (forIME(event) || !(target instanceof HTMLElement)) return;
  const list = items();
  const typing = target.id === "query";
  if ((key === "ArrowDown" || key === "ArrowUp") && list.length > 0 && !target.closest(".field")) {
    event.preventDefault();
    const at = list.findIndex((item) => (typing ? item.matches(".chosen") : item === target));
    const next = key === "ArrowDown" ? list[(at + 1) % list.length] : list.at(Math.max(at, 0) - 1);
    if (typing) choose(next);
    else next?.focus();
  } else if (key === "Enter" && (typing || (target instanceof HTMLTextAreaElement && !event.shiftKey))) {
    event.preventDefault();
    await link.caughtUp(); // the list must be that of all that was typed
    const button = dialog.querySelector(".chosen") ?? dialog.querySelector("#submit");
    if (button instanceof HTMLElement) button.click();
  }
});
