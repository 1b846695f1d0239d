// The one dialog. The server draws it; this opens it, places it and gives it keys.

import { field, forIME, intend } from "./composer.js";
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

/** Shows the dialog with a serial number, or none for 0. @param {number} serial */
export function syncDialog(serial) {
  if (link.journal.ack < closedAt) return;
  if (serial !== shown) {
    shown = serial;
    if (serial) present();
    else hide();
  }
  if (!items().some((item) => item.matches(".chosen"))) choose(picksFirst() ? items()[0] : undefined);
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
  const first = ["[autofocus]", ".item[aria-current]", ".item", "button"].map((s) => dialog.querySelector(s)).find(Boolean);
  if (first instanceof HTMLElement) first.focus();
  if (first instanceof HTMLInputElement) first.select();
  if (first instanceof HTMLTextAreaElement) first.setSelectionRange(first.value.length, first.value.length);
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
  closedAt = intend({ do: "close", index: shown });
  hide();
}

const items = () => [...dialog.querySelectorAll("button")].filter((button) => button.matches(".item"));

/** In a list that is narrowed by typing and has no button of its own, Enter takes the first item. */
const picksFirst = () => Boolean(dialog.querySelector("#query") && !dialog.querySelector("#submit"));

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
});

dialog.addEventListener("cancel", (event) => {
  event.preventDefault();
  closeDialog();
});

// A press outside closes a list, but not a form, whose text would be lost.
dialog.addEventListener("pointerdown", ({ target }) => {
  if (target === dialog && !dialog.querySelector(".body :is(input, textarea)")) closeDialog();
});

dialog.addEventListener("submit", (event) => event.preventDefault());

dialog.addEventListener("keydown", async (event) => {
  const { key, target } = event;
  if (forIME(event) || !(target instanceof HTMLElement)) return;
  const list = items();
  const typing = target.id === "query";
  if ((key === "ArrowDown" || key === "ArrowUp") && list.length > 0) {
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
