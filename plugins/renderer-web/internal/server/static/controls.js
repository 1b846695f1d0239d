// Clicks and keys. A control with data-do sends that intent; one with data-page has
// something for the page to do first, or instead.

import { complete, completionKey, enterSends, field, forIME, intend, recall } from "./composer.js";
import { anchorTo, closeDialog, dialog, filledIn, holdsForm, openDialog, setQuery, suggest, typesAhead } from "./dialog.js";
import { element } from "./dom.js";
import { picker, refuse } from "./files.js";
import { link } from "./link.js";
import { mustReadOn } from "./request.js";
import { go, newTask, open, send, state } from "./task.js";
import { goToEnd } from "./transcript.js";

const filter = element("filter", HTMLInputElement);
const narrow = matchMedia("(max-width: 760px)");
const mac = /Mac|iPhone|iPad/.test(navigator.platform);
element("new-task-key").dataset.key = mac ? "⇧⌘O" : "Alt+N";
element("new-task").ariaKeyShortcuts = mac ? "Shift+Meta+O" : "Alt+N";

/** The number of the last change to the filter. */
let filteredAt = 0;
/** Set while an Enter in the filter waits for the results. */
let opening = false;

/** @returns {HTMLElement[]} */
const results = () => [...element("listing").querySelectorAll("li a, .hit")].filter((result) => result instanceof HTMLElement);

/** Opens the first result, or has that done once the results are those of what was typed. */
function openFirstResult() {
  const typing = document.activeElement === filter;
  opening = typing && (link.journal.ack < filteredAt || state?.searching === true);
  if (typing && !opening) results()[0]?.click();
}

/** @param {string} text */
export function syncFilter(text) {
  if (link.journal.ack >= filteredAt && filter.value !== text) {
    filter.value = text;
    if (text) showSidebar(true);
  }
  if (opening) openFirstResult();
}

function reportFilter() {
  opening = false;
  filteredAt = intend({ do: "filter", value: filter.value });
}
filter.addEventListener("input", reportFilter);

export function focusSearch() {
  showSidebar(true);
  filter.focus();
  filter.select();
}

/** The sidebar is shown by default on a wide screen, and hidden on a narrow one. @param {boolean} show */
function showSidebar(show) {
  document.body.classList.toggle("flipped", show === narrow.matches);
}
const toggleSidebar = () => document.body.classList.toggle("flipped");
narrow.addEventListener("change", () => document.body.classList.remove("flipped"));

let shownView = -1;
/** @type {Element | null} */
let shownError = null;

/** Closes the drawer of a narrow screen when the tab has moved, or has an error to show under it. @param {number} view */
export function syncDrawer(view) {
  const error = document.querySelector("#notices .error");
  if (narrow.matches && ((shownView >= 0 && view !== shownView) || (error && error !== shownError))) showSidebar(false);
  shownView = view;
  shownError = error;
}

/** Gives the screen and the keyboard to the task that was just opened. */
function arrive() {
  if (narrow.matches) showSidebar(false);
  else field.focus();
}

function sendAndStay(queued = false) {
  send(queued);
  field.focus();
}

/** @param {string} text */
export async function copy(text) {
  try {
    await navigator.clipboard.writeText(text);
    element("announcer").textContent = "Copied";
  } catch {
    refuse("The browser did not let this page copy. Select the text and copy it instead.");
  }
}

/** @param {HTMLElement} control @returns {import("./link.js").Intent} */
function intentOf(control) {
  const { id, value, index } = control.dataset;
  return { do: control.dataset.do ?? "", id, value, index: Number(index ?? 0), form: dialog.contains(control) ? filledIn() : undefined };
}

/** @param {HTMLElement} control */
function flash(control) {
  control.classList.add("done");
  setTimeout(() => control.classList.remove("done"), 1200);
}

/** @type {Record<string, (control: HTMLElement, event: MouseEvent) => void>} */
const pageActions = {
  "new-task"(control) {
    newTask(control.dataset.group);
    arrive();
  },
  "row-menu"(control) {
    if (link.status !== "connected") return;
    anchorTo(control);
    const url = control.parentElement?.querySelector("a")?.pathname ?? "";
    intend({ do: "dialog", value: "task", id: decodeURIComponent(url.slice("/task/".length)) });
  },
  // The next request may appear under the pointer, and half a double click must not answer it.
  answer(control, event) {
    if (event.detail > 1 || link.status !== "connected" || mustReadOn(control)) return;
    intend(intentOf(control));
    field.focus();
  },
  "copy-code"(control) {
    copy(control.closest("figure")?.querySelector("code")?.textContent ?? "");
    flash(control);
  },
  suggest,
  complete,
  send: () => sendAndStay(),
  queue: () => sendAndStay(true),
  attach: () => picker.click(),
  close: closeDialog,
  sidebar: toggleSidebar,
  "to-end": goToEnd,
};

/** @param {HTMLElement} control */
function press(control) {
  const intent = intentOf(control);
  if (control.id === "submit" && !control.closest("form")?.reportValidity()) return;
  if (intent.do === "query") return setQuery(intent.value ?? "");
  if (intent.do === "copy") flash(control);
  anchorTo(intent.do === "dialog" ? control : undefined);
  intend(intent);
}

document.addEventListener("click", (event) => {
  const control = event.target instanceof Element && event.target.closest("[data-page], [data-do], a:is([href^='/task/'], [href^='/home'])");
  if (!(control instanceof HTMLElement)) return;
  if (control instanceof HTMLAnchorElement) {
    if (event.ctrlKey || event.metaKey || event.shiftKey || event.altKey) return;
    event.preventDefault();
    const url = control.pathname + control.search;
    // The reader may have scrolled away from the hit that the tab is at.
    if (control.matches(".hit")) open({ do: "go", value: url });
    else go(url);
    arrive();
  } else if (control.dataset.page) {
    pageActions[control.dataset.page](control, event);
  } else if (link.status === "connected") {
    press(control);
    // A control that changes the transcript goes with it, and the keyboard would be nowhere.
    if (event.detail === 0 && control.matches("#scroller :not([data-do=copy], [data-do=dialog], [data-do=version])")) field.focus();
  }
});

/** Opens the task before or after the selected one. @param {number} step */
function neighbour(step) {
  const rows = [...document.querySelectorAll("#groups li a")];
  const at = rows.findIndex((row) => row.hasAttribute("aria-current"));
  const row = rows[at < 0 ? 0 : at + step];
  if (row instanceof HTMLElement) row.click();
  row?.scrollIntoView({ block: "nearest" });
}

function pressNewTask() {
  if (dialog.open) closeDialog();
  element("new-task").click();
}

/** @type {Record<string, (() => void) | undefined>} */
const shortcuts = {
  "alt+n": mac ? undefined : pressNewTask, // on a Mac it types a tilde
  "ctrl+shift+o": pressNewTask,
  "ctrl+shift+f": focusSearch,
  "ctrl+k": () => openDialog("palette"),
  "ctrl+/": () => openDialog("help"),
  "ctrl+shift+/": () => openDialog("help"), // some layouts need Shift for a slash
  "ctrl+b": toggleSidebar,
  "ctrl+."() {
    const request = document.querySelector("#requests .request") ?? document.querySelector(".request");
    if (request instanceof HTMLElement) request.focus();
  },
  "alt+arrowup": () => neighbour(-1),
  "alt+arrowdown": () => neighbour(1),
  escape() {
    if (document.activeElement === filter || filter.value) {
      filter.value = "";
      reportFilter();
      field.focus();
    } else if (narrow.matches && document.body.matches(".flipped")) {
      showSidebar(false);
    } else if (document.activeElement?.closest(".request")) {
      field.focus();
    } else if (!element("stop").hidden) {
      element("stop").click();
    }
  },
};

/** @param {KeyboardEvent} event */
function nameOf(event) {
  // On a layout that is not Latin, a letter goes by its place.
  const key = /^[^ -~]$/.test(event.key) ? event.code.replace("Key", "") : event.key;
  const held = [(mac ? event.metaKey : event.ctrlKey) && "ctrl", event.altKey && "alt", event.shiftKey && "shift"];
  return [...held.filter(Boolean), key.toLowerCase()].join("+");
}

/** Handles a key that is meant for the field that has the focus, and says whether it was. @param {KeyboardEvent} event */
function fieldKey(event) {
  const name = nameOf(event);
  if (event.target === field) {
    if (completionKey(event, sendAndStay)) return true;
    if ((name === "arrowup" || name === "arrowdown") && recall(name === "arrowup" ? -1 : 1)) return true;
    const queues = name === "alt+enter" && state?.running === true;
    const sends = queues || name === "ctrl+enter" || (name === "enter" && enterSends());
    if (sends) sendAndStay(queues);
    return sends;
  }
  const step = { arrowdown: 1, arrowup: -1 }[name];
  const stops = [filter, ...results()];
  const at = stops.findIndex((stop) => stop === event.target);
  const next = step && at >= 0 ? stops[at + step] : undefined;
  if (next) next.focus();
  else if (at === 0 && name === "enter") openFirstResult();
  else return false;
  return true;
}

document.addEventListener("keydown", (event) => {
  if (forIME(event) || !event.key) return;
  if (!dialog.open && (typesAhead(event) || fieldKey(event))) return event.preventDefault();
  const shortcut = shortcuts[nameOf(event)];
  if (!shortcut || holdsForm() || (dialog.open && shortcut !== pressNewTask)) return;
  event.preventDefault();
  shortcut();
});
