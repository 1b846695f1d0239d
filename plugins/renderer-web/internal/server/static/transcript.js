// The transcript's scrolling. It follows the end while the reader is there, and otherwise
// keeps the message that is being read in its place.

import { intend } from "./composer.js";
import { element } from "./dom.js";

const scroller = element("scroller");
const messages = element("messages");
const toEndButton = element("to-end");

let following = true;
/** Set while the message that a search jumped to, or the end, is yet to be shown. */
let seeking = true;
/** Set while newer messages are stored than those shown. */
let detached = false;
let lastTop = 0;

const fromEnd = () => scroller.scrollHeight - scroller.scrollTop - scroller.clientHeight;

/** @param {number} top */
function scrollTo(top) {
  scroller.scrollTop = top;
  lastTop = scroller.scrollTop;
}

/** Takes note of any scrolling by the reader. */
function notice() {
  const top = scroller.scrollTop;
  if (top === lastTop) return;
  if (top < lastTop) following &&= fromEnd() < 2;
  else following ||= fromEnd() < 24;
  lastTop = top;
}

/** Starts at the end, for a task that has just been opened. */
export function resetScroll() {
  following = seeking = true;
  lastTop = scroller.scrollTop;
}

export function goToEnd() {
  if (detached) intend({ do: "latest" });
  following = true;
  scrollTo(scroller.scrollHeight);
}

/** Makes a change to the transcript without moving what the reader sees. @param {() => void} change @param {boolean} hasNewer */
export function keepingPlace(change, hasNewer) {
  notice();
  following &&= !detached || seeking;
  const top = scroller.getBoundingClientRect().top;
  const anchor = following ? undefined : [...messages.children].find((m) => m.getBoundingClientRect().bottom > top);
  const offset = anchor?.getBoundingClientRect().top ?? 0;
  change();
  detached = hasNewer;
  const hit = seeking ? (messages.querySelector(".focus mark") ?? messages.querySelector(".focus")) : null;
  seeking &&= messages.childElementCount === 0 || (hasNewer && !hit);
  if (hit) {
    hit.scrollIntoView({ block: "center", inline: "nearest" }); // code and output scroll by themselves
    scrollTo(scroller.scrollTop + hit.getBoundingClientRect().top - top - scroller.clientHeight / 4);
    following = false;
  } else if (following) {
    scrollTo(scroller.scrollHeight);
  } else if (anchor?.isConnected) {
    scrollTo(scroller.scrollTop + anchor.getBoundingClientRect().top - offset);
  }
  settle();
}

/** The ends that a page was last asked for at, so that it is asked for once. */
const asked = { older: "", newer: "" };

/** Asks for the pages that the reader is near, and offers the way back to the end. */
function settle() {
  const margin = scroller.clientHeight / 2;
  ask("older", scroller.scrollTop < margin, messages.firstElementChild);
  ask("newer", fromEnd() < margin, messages.lastElementChild);
  toEndButton.hidden = !detached && (following || fromEnd() < margin);
}

/** @param {"older" | "newer"} side @param {boolean} near @param {Element | null} end */
function ask(side, near, end) {
  const at = near && end && document.getElementById(side) ? end.id : "";
  if (at && at !== asked[side]) intend({ do: side });
  asked[side] = at;
}

scroller.addEventListener("scroll", () => {
  notice();
  settle();
});

// Pictures load, the composer grows and the window changes size.
const sizes = new ResizeObserver(() => {
  notice();
  if (following) scrollTo(scroller.scrollHeight);
});
sizes.observe(scroller);
sizes.observe(element("column"));

// Unfolding something is reading it.
messages.addEventListener("click", ({ target }) => {
  if (!(target instanceof Element && target.closest("details:not([open]) > summary"))) return;
  following = false;
  requestAnimationFrame(() => (following = fromEnd() < 24));
});
