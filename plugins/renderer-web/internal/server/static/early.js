// The composer takes typing before the modules have loaded. This plain script runs before it
// is shown, and notes the keys that only the modules can act on: see replay.js. It also opens
// the first socket, so that the handshake does not wait for them.

const early = {
  socket: new WebSocket(`${location.origin.replace("http", "ws")}/socket`),
  /** Each key, with the composer's text when it was pressed. @type {{key: KeyboardEvent, text: string}[]} */
  keys: [],
  listening: new AbortController(),
};

addEventListener("keydown", (key) => {
  const field = key.target;
  if (!(field instanceof HTMLTextAreaElement) || key.isComposing || key.keyCode === 229) return;
  const chord = key.ctrlKey || key.metaKey || key.altKey;
  if (key.key === "Enter" && !key.shiftKey && (chord || "enterSends" in document.body.dataset)) {
    key.preventDefault();
    field.setSelectionRange(field.value.length, field.value.length); // what comes next is another prompt
  } else if (!chord) {
    return;
  }
  if (!key.repeat) early.keys.push({ key, text: field.value });
}, { signal: early.listening.signal });
