// One gesture does one thing. The second half of a double click, and the repeats of a held
// key, would act twice or hit whatever took the first one's place, so they stop here, before
// any other listener hears of them.

import { enterSends } from "./composer.js";

const controls = "button, a, [data-do], [data-page]";
/** The controls that are meant to be clicked many times in a row. */
const steppers = "[data-do=version]";

/** @param {Event} event */
function ignore(event) {
  event.preventDefault();
  event.stopImmediatePropagation();
}

/** @param {Event} event */
const controlOf = ({ target }) => (target instanceof Element ? target.closest(controls) : null);

/** The control that the first click of a series was on. @type {Element | null} */
let clicked = null;

// "mousedown" is what moves the focus.
for (const type of /** @type {const} */ (["mousedown", "click"])) {
  addEventListener(type, (event) => {
    const control = controlOf(event);
    if (event.detail <= 1) clicked = control;
    else if ((clicked || control) && !(control === clicked && control?.matches(steppers))) ignore(event);
  }, true);
}

/** Where the key that is being held went down. @type {EventTarget | null} */
let pressedIn = null;

addEventListener("keydown", (event) => {
  const { key, target, repeat, shiftKey } = event;
  if (!repeat) pressedIn = target;
  else if (key === "Escape") ignore(event);
  else if (key === " " && target !== pressedIn) ignore(event);
  else if (key === "Enter") {
    const breaksLine = target === pressedIn && target instanceof HTMLTextAreaElement && (shiftKey || !enterSends());
    if (!breaksLine) ignore(event);
  }
}, true);
