// Tab stops at one item of a long list, and the arrow keys go to the others. The stops are set
// as Tab is pressed, so drawing a list costs nothing more.

const lists = "#messages, #groups ul, #attachments";
/** Browsers also stop at whatever scrolls. */
const focusable = "a[href], button, summary, .formula, [tabindex]";

/** Returns the item that has the focus, or else the one that is selected, or the last in sight. @param {Element} list */
function currentOf(list) {
  const items = [...list.children];
  const holds = (/** @type {string} */ selector) => items.find((item) => item.matches(selector));
  const bottom = list.closest("#scroller")?.getBoundingClientRect().bottom;
  const inSight = () => (bottom === undefined ? undefined : items.findLast((item) => item.getBoundingClientRect().top < bottom));
  return holds(":focus-within") ?? holds(":has([aria-current])") ?? inSight() ?? items[0];
}

/** The stops that are passed over, with the tabindex that each was drawn with. @type {WeakMap<Element, string | null>} */
const passed = new WeakMap();

/** @param {Element} list */
function setStops(list) {
  const current = currentOf(list);
  for (const control of list.querySelectorAll(`:scope > * :is(${focusable})`)) {
    const drawn = passed.get(control);
    if (!current.contains(control)) {
      if (drawn === undefined) passed.set(control, control.getAttribute("tabindex"));
      control.setAttribute("tabindex", "-1");
    } else if (passed.delete(control)) {
      if (drawn) control.setAttribute("tabindex", drawn);
      else control.removeAttribute("tabindex");
    }
  }
}

/** Moves the focus to a neighbour of its item, and says whether there is one. @param {Element} focused @param {boolean} forward */
function step(focused, forward) {
  const item = focused.closest(`:is(${lists}) > *`);
  let next = item;
  // A message that only calls tools draws nothing.
  do next = (forward ? next?.nextElementSibling : next?.previousElementSibling) ?? null;
  while (next?.clientHeight === 0);
  const target = next?.matches(".message") ? next : next?.querySelector(focusable);
  // In a block that scrolls, the arrows scroll.
  if (!(target instanceof HTMLElement) || (focused !== item && !focused.matches("a, button, summary"))) return false;
  if (target === next) {
    target.tabIndex = -1;
    target.addEventListener("blur", () => document.activeElement === target || target.removeAttribute("tabindex"));
  }
  target.focus();
  return true;
}

addEventListener("keydown", (event) => {
  const { key, target } = event;
  if (event.defaultPrevented || event.altKey || event.ctrlKey || event.metaKey || !(target instanceof Element)) return;
  if (key === "Tab") document.querySelectorAll(lists).forEach(setStops);
  else if ((key === "ArrowDown" || key === "ArrowUp") && !event.shiftKey && step(target, key === "ArrowDown")) event.preventDefault();
});
