// Words that have left the composer go back to it when the tab reconnects. A Berth that comes
// back on another port is out of the tab's reach, so until then they are shown, to be copied.

import { element } from "./dom.js";
import { link } from "./link.js";

/** Returns the prompt that an intent carries, or "". @param {import("./link.js").Numbered} intent */
function promptOf(intent) {
  if (intent.do === "resend" || intent.do === "requeue") return intent.form?.text ?? "";
  const isCommand = /^\/\w+\s*$/.test(intent.before);
  return intent.do === "send" && !isCommand ? intent.before : "";
}

/** Returns the texts that are not in the composer, and that the host may lack. */
function strandedTexts() {
  const { unsaved, outbox, ack } = link.journal;
  const unanswered = outbox.filter(({ seq }) => seq > ack).map(promptOf);
  return [...unsaved.map(({ text }) => text), ...unanswered].filter((text) => text.trim());
}

/** Shows why there is no connection, and the stranded texts. @param {HTMLElement} notice @param {string} trouble */
export function showTrouble(notice, trouble) {
  const texts = trouble ? strandedTexts() : [];
  const text = texts.length === 0 ? trouble : [`${trouble} This may not be stored, so copy it before you close the tab:`, ...texts].join("\n\n");
  if (notice.textContent !== text) notice.textContent = text; // each attempt to reconnect would end a selection
  notice.hidden = !trouble;
  element("dialog").dataset.trouble = trouble;
}
