// Where the tab is. A move shows its destination at once, inside the click, and no update
// from before the move is allowed to paint over it.

import { expect, field, intend } from "./composer.js";
import { applyPatch, element } from "./dom.js";
import { journal, link } from "./link.js";
import { goToEnd, keepingPlace, resetScroll } from "./transcript.js";

/** @typedef {import("./link.js").State} State */

/** The server's last word. @type {State | undefined} */
export let state;
/** What Go says that each New Task button would show. @type {import("./link.js").Destinations} */
let next = {};
/** The number of the last move. */
let movedAt = 0;
/** The number of the last move or send. Until it is answered, `next` is out of date. */
let changedAt = 0;
/** The group of the last New Task, if nothing has been sent or opened since. @type {string | undefined} */
let revealed;
let drawnView = -1;
let shownAck = 0;
/** Set while the address bar's entry is to be corrected, and not added to. */
let replacing = true;

/** Presses New Task, in a group or where the tab is. @param {string} [group] */
export function newTask(group) {
  if (ended()) return;
  const current = journal.ack >= changedAt;
  const key = group ?? (current ? undefined : revealed) ?? state?.group ?? "";
  const stays = current ? next[key]?.stay : revealed === key;
  const carried = journal.ack >= movedAt && (state?.home ?? true) ? field.value : "";
  const intent = group === undefined ? { do: "new-here" } : { do: "new", id: group };
  if (stays) intend(intent);
  else move(intent, "blank-intro", [next[key]?.text, carried].filter(Boolean).join("\n"));
  revealed = key;
  field.focus();
}

/** Goes to one of the workbench's addresses. @param {string} url */
export function go(url) {
  if (journal.ack < changedAt || url !== journal.url) open({ do: "go", value: url });
}

/** Sends an intent that goes to a task or a home which the page has not seen. @param {import("./link.js").Intent} intent */
export function open(intent) {
  if (!ended()) move(intent, "loading-intro", "");
}

/** With no server to come back, what the page shows is all that there is. */
const ended = () => link.status === "quit" || link.status === "locked";

/** @param {import("./link.js").Intent} intent @param {string} intro @param {string} text */
function move(intent, intro, text) {
  movedAt = changedAt = intend(intent);
  revealed = undefined;
  expect(text);
  for (const id of ["heading", "messages", "activity", "requests", "notices", "attachments", "completions"]) element(id).replaceChildren();
  element("intro").replaceChildren(element(intro, HTMLTemplateElement).content.cloneNode(true));
  document.querySelector("#toolbar .context")?.remove();
  element("refusal").hidden = element("to-end").hidden = true;
  showRunning(false);
  resetScroll();
}

/**
 * Sends the composer. Without a connection its text stays where it is.
 * @param {boolean} queued makes a prompt wait for the running turn's end, where it would steer that turn.
 */
export function send(queued) {
  if (link.status !== "connected") return;
  changedAt = intend({ do: "send", value: String(queued) });
  revealed = undefined;
  expect("");
  element("refusal").hidden = true;
  if (!state?.detached) goToEnd();
}

const idlePlaceholder = field.placeholder;

/** Offers to steer or stop a turn only while there is a connection to do it over. */
export function syncRunning() {
  showRunning(link.status === "connected" && journal.ack >= movedAt && state?.running === true);
}

/** @param {boolean} running */
function showRunning(running) {
  document.body.classList.toggle("running", running);
  element("stop").hidden = !running;
  const [title, placeholder] = state?.steers
    ? ["Steer this turn (Enter)", "Steer this turn, or queue a prompt"]
    : ["Queue for after this turn (Enter)", "Type to queue a prompt"];
  element("queue").hidden = !state?.steers;
  element("send").title = running ? title : "Send (Enter)";
  field.placeholder = running ? placeholder : idlePlaceholder;
}

/** @param {import("./link.js").Update} update */
export function syncTask(update) {
  const wasRunning = state?.running;
  state = update.state ?? state;
  next = update.next ?? next;
  if (!state || update.ack < movedAt) return;
  const moved = state.view !== drawnView;
  if (moved) resetScroll();
  else if (wasRunning !== state.running) element("announcer").textContent = state.running ? "Working" : "The turn has ended";
  drawnView = state.view;
  syncRunning();
  const patches = update.task ?? [];
  if (patches.length > 0) keepingPlace(() => patches.forEach(applyPatch), state.detached);
  if (document.title !== state.title) document.title = state.title;
  // A task that is gone sends the tab home. As a step of its own, that would undo every Back.
  const sentHome = state.home && update.ack === shownAck;
  if (here() !== state.url) history[replacing || !moved || sentHome ? "replaceState" : "pushState"](null, "", state.url);
  if (moved) document.querySelector("#groups [aria-current]")?.scrollIntoView({ block: "nearest" });
  shownAck = update.ack;
  replacing = false;
}

const here = () => location.pathname + location.search;

addEventListener("popstate", () => {
  replacing = true;
  go(here());
});

// The page may have been loaded at another address than the one that its tab left.
go(here());
