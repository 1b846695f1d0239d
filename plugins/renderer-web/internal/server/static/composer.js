// The composer's text. The page owns it while the user types: it reports edits, and takes
// the server's text only when that reflects every one of them.

import { element } from "./dom.js";
import { journal, link } from "./link.js";

export const field = element("message", HTMLTextAreaElement);
const completions = element("completions");

let serverText = "";
/** The number of the last intent that changed the text. */
let editedAt = journal.seq;
let composing = false;
/** The index of the completion that Enter would take. */
let chosen = 0;

/** What was typed before this module had loaded. It follows the text that the tab had before. */
export const typedEarly = { text: field.value, caret: field.selectionEnd };
if (journal.seq > 0) field.value = journal.text;

/** Says whether a bare Enter sends. The document has the setting, and updates keep it current. */
export const enterSends = () => "enterSends" in document.body.dataset;

const afterCaret = () => field.value.slice(field.selectionEnd);
/** What followed the caret at the last edit. */
let typedBefore = "";

/** Sends an intent, after any typing that has not been reported. @param {import("./link.js").Intent} intent */
export function intend(intent) {
  reportTyping();
  return link.send(intent);
}

export function reportTyping() {
  if (field.value === journal.text) return;
  editedAt = link.send({ do: "edit", value: field.value, rest: afterCaret() });
  journal.text = field.value;
}

/** Shows the text that the last intent is expected to leave. @param {string} text */
export function expect(text) {
  showText(text);
  recalling = false;
  editedAt = journal.seq;
  completions.hidden = true;
}

/** Takes in an update's text, if it has one. @param {string | undefined} text */
export function syncComposer(text) {
  serverText = text ?? serverText;
  if (journal.ack >= editedAt) {
    if (field.value !== journal.text) reportTyping();
    else if (!composing) showText(serverText);
  }
  markChosen();
}

/** @param {string} text */
function showText(text) {
  // A text area has no CR, and must not seem to have been edited for lack of one.
  const shown = text.replace(/\r\n?/g, "\n");
  if (field.value !== shown) {
    const fromEnd = text.endsWith(field.value) ? field.value.length - field.selectionEnd : 0;
    field.value = shown;
    field.setSelectionRange(shown.length - fromEnd, shown.length - fromEnd);
    fit();
  }
  journal.text = field.value;
}

/** Grows the field with its text, where the style sheet cannot. */
function fit() {
  if (CSS.supports("field-sizing", "content")) return;
  field.style.height = "auto";
  field.style.height = `${field.scrollHeight}px`;
}

/** Set from an arrow key that brings a prompt back, until the text is edited. */
let recalling = false;

/** Steps through the task's prompts, and says whether the key was meant for that. @param {number} step */
export function recall(step) {
  recalling = field.value === "" || (recalling && field.selectionStart === field.value.length);
  if (recalling) intend({ do: "recall", index: step });
  return recalling;
}

function typed() {
  recalling = false;
  chosen = 0;
  typedBefore = afterCaret();
  completions.hidden = false;
  fit();
  // One edit is on its way at a time. The rest go together when it has been answered.
  if (journal.ack >= editedAt) reportTyping();
}

field.addEventListener("input", typed);
// Completions are for where the user typed. Once the caret has left, the arrows and Enter are the text's.
document.addEventListener("selectionchange", () => {
  if (completions.hidden || afterCaret() === typedBefore) return;
  completions.hidden = true;
  markChosen();
});
field.addEventListener("compositionstart", () => (composing = true));
field.addEventListener("compositionend", () => {
  composing = false;
  typed();
});

/** Says whether a key belongs to an input method. Safari ends the composition before its Enter. @param {KeyboardEvent} event */
export const forIME = (event) => event.isComposing || event.keyCode === 229;

const offers = () => (completions.hidden || link.status !== "connected" ? [] : [...completions.querySelectorAll("div")]);

function markChosen() {
  const list = offers();
  chosen = Math.max(0, Math.min(chosen, list.length - 1));
  list.forEach((offer, i) => (offer.ariaSelected = String(i === chosen)));
  if (list.length > 0) field.setAttribute("aria-activedescendant", list[chosen].id);
  else field.removeAttribute("aria-activedescendant");
}

/** Puts text that has nowhere else to go after what is there. @param {string} text */
export function keep(text) {
  field.value = [field.value, text].filter(Boolean).join("\n");
  typed();
}

/** @param {HTMLElement} offer */
export function complete(offer) {
  const { text = "", rest = "" } = offer.dataset;
  field.value = text;
  field.focus();
  field.setSelectionRange(text.length - rest.length, text.length - rest.length);
  typed();
}

/**
 * Lets the list of completions have a key, and says whether it took it.
 * @param {KeyboardEvent} event
 * @param {() => void} send is called for Enter on a text that is complete already.
 */
export function completionKey(event, send) {
  const list = offers();
  if (list.length === 0 || event.shiftKey || event.altKey || event.ctrlKey || event.metaKey) return false;
  switch (event.key) {
    case "ArrowDown":
    case "ArrowUp":
      chosen = (chosen + list.length + (event.key === "ArrowDown" ? 1 : -1)) % list.length;
      list[chosen].scrollIntoView({ block: "nearest" });
      break;
    case "Escape":
      completions.hidden = true;
      break;
    case "Tab":
    case "Enter":
      accept(event.key === "Enter" ? send : () => {});
      break;
    default:
      return false;
  }
  markChosen();
  return true;
}

/** Set while Tab or Enter waits for the list to catch up with the text. */
let accepting = false;

/**
 * Takes the chosen completion, once the list is that of the text as it stands.
 * What is typed meanwhile is put after the key's effect.
 * @param {() => void} otherwise
 */
async function accept(otherwise) {
  if (accepting) return;
  const [text, rest, index] = [field.value, afterCaret(), chosen];
  reportTyping();
  const seq = journal.seq;
  accepting = true;
  await link.caughtUp();
  accepting = false;

  const caret = text.length - rest.length;
  const typedOn = field.value.slice(caret, field.value.length - rest.length);
  if (field.value !== text.slice(0, caret) + typedOn + rest || composing) return;
  if (typedOn && journal.ack > seq) return; // the list may be that of a later text
  field.setRangeText("", caret, caret + typedOn.length, "end");

  const offer = offers().at(Math.min(index, offers().length - 1));
  if (offer && offer.dataset.text !== text) complete(offer);
  else otherwise();

  if (!typedOn) return;
  field.setRangeText(typedOn, field.selectionEnd, field.selectionEnd, "end");
  typed();
}
