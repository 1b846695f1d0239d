// Acts on what was typed before the modules had loaded, in order, as if they had been there.

import { field, keep, typedEarly } from "./composer.js";
import { link } from "./link.js";

/** Must run once every other module listens, and the tab has gone to the page's address. */
export function replay() {
  early.listening.abort();
  const { text: all, caret } = typedEarly;
  let text = link.journal.text;
  let done = 0;
  for (const { key, text: before } of early.keys) {
    // Words that were changed after their Enter are not sent.
    if (!all.startsWith(before) || before.length < done) continue;
    field.value = text + before.slice(done);
    done = before.length;
    field.dispatchEvent(new KeyboardEvent("keydown", key));
    text = field.value;
  }
  text += all.slice(done);
  if (field.value !== text) {
    field.value = "";
    keep(text);
    const at = Math.max(0, text.length - (all.length - caret));
    field.setSelectionRange(at, at);
  }
}
