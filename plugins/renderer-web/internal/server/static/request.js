// The approval that waits. A command cannot be allowed while its end is out of sight.

import { element } from "./dom.js";

const requests = element("requests");

/** The subjects that have been scrolled to their end. @type {WeakSet<Element>} */
const read = new WeakSet();

/** The request whose other answers were asked for, in a window too small to show them at first. @type {Element | null} */
let unfolded = null;

requests.addEventListener("click", ({ target }) => {
  if (!(target instanceof Element && target.matches(".more-answers"))) return;
  unfolded = target.closest(".request");
  syncRequest();
  if (unfolded instanceof HTMLElement) unfolded.focus();
});

/** Says, under a subject that does not fit, that there is more of it. */
export function syncRequest() {
  const subject = requests.querySelector(".subject");
  if (subject && subject.scrollHeight - subject.scrollTop - subject.clientHeight < 2) read.add(subject);
  requests.classList.toggle("unfolded", requests.contains(unfolded));
  requests.classList.toggle("overflowing", subject !== null && !read.has(subject));
}

requests.addEventListener("scroll", syncRequest, true);
addEventListener("resize", syncRequest);

/** Shows the next part of a command instead, if a control would allow it unread. @param {HTMLElement} control */
export function mustReadOn(control) {
  syncRequest();
  const subject = control.closest(".request")?.querySelector(".subject:has(.command)");
  if (!subject || read.has(subject) || control.dataset.value === "deny") return false;
  subject.scrollBy(0, subject.clientHeight * 0.9);
  return true;
}
