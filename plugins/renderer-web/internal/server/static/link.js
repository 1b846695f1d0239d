// The tab's socket. It numbers the user's intents, keeps each until the host has its effect,
// and connects again after a break. See wire.go for the server's side.

/**
 * @typedef {object} Intent
 * @property {string} do
 * @property {string} [id]
 * @property {string} [value]
 * @property {number} [index]
 * @property {string} [rest]
 * @property {{text?: string, values?: Record<string, string>, secrets?: Record<string, string>}} [form]
 *
 * @typedef {Intent & {seq: number, before: string}} Numbered
 *
 * @typedef {object} State
 * @property {number} view
 * @property {string} url
 * @property {string} title
 * @property {string} group
 * @property {boolean} home
 * @property {boolean} homeFiles
 * @property {boolean} running
 * @property {boolean} steers says that a running turn can read a prompt
 * @property {boolean} detached
 * @property {string} filter
 * @property {boolean} searching says that the results are those of an earlier filter
 * @property {number} dialog
 * @property {string} theme
 * @property {boolean} alerts
 * @property {boolean} enterToSend
 * @property {number} maxUpload
 *
 * @typedef {Record<string, {stay: boolean, text: string} | undefined>} Destinations
 * @typedef {{title: string, body: string, url: string}} Alert
 *
 * @typedef {object} Update
 * @property {number} ack
 * @property {number} saved
 * @property {import("./dom.js").Patch[]} [shell]
 * @property {import("./dom.js").Patch[]} [task]
 * @property {State} [state]
 * @property {string} [text]
 * @property {{text: string}[]} [unsaved]
 * @property {string} [home]
 * @property {Destinations} [next]
 * @property {string} [copy]
 * @property {boolean} [search]
 * @property {Alert} [alert]
 *
 * @typedef {"connected" | "lost" | "quit" | "locked"} Status
 */

const statusQuit = 4000;

/** What outlasts a socket, and a reload. */
export const journal = {
  tab: crypto.getRandomValues(new Uint32Array(4)).join("-"),
  seq: 0,
  ack: 0,
  url: location.pathname + location.search,
  group: "",
  /** The composer as the intents so far leave it. */
  text: "",
  /** The home's text, while a task is shown. */
  home: "",
  /** Text that has left the composer, and that the host may lack. See unsaved.go. @type {{text: string}[]} */
  unsaved: [],
  /** @type {Numbered[]} */
  outbox: [],
};

// The journal is stored only while no page holds it, so a duplicated tab is a new one.
Object.assign(journal, JSON.parse(sessionStorage.getItem("journal") ?? "{}"));
sessionStorage.removeItem("journal");
/** Set once the page is being left. */
let stored = false;
addEventListener("pageshow", () => {
  stored = false;
  sessionStorage.removeItem("journal");
});

/** @type {WebSocket | undefined} */
let socket;
/** @type {{seq: number, resolve: () => void}[]} */
let waiting = [];

export const link = {
  journal,
  /** @type {Status} */
  status: "connected",

  /** Sends an intent now or after a break, and returns its number. @param {Intent} intent */
  send(intent) {
    const numbered = { ...intent, seq: ++journal.seq, before: journal.text };
    journal.outbox.push(numbered);
    // Events come after "pagehide" too, and the next page must not use their numbers again.
    if (stored) link.store();
    if (socket?.readyState === WebSocket.OPEN) socket.send(JSON.stringify(numbered));
    return numbered.seq;
  },

  /** Resolves once the page shows the effect of every intent so far. @returns {Promise<void>} */
  caughtUp() {
    return new Promise((resolve) => (journal.ack >= journal.seq ? resolve() : waiting.push({ seq: journal.seq, resolve })));
  },

  /** Keeps the journal for the page that a reload brings. A form's secrets are never stored. */
  store() {
    stored = true;
    sessionStorage.setItem("journal", JSON.stringify(journal, (name, value) => (name === "secrets" ? undefined : value)));
  },

  /** @param {(update: Update) => void} onUpdate @param {() => void} onStatus */
  connect(onUpdate, onStatus, failures = 0) {
    const unused = !socket && early.socket.readyState <= WebSocket.OPEN;
    const ws = (socket = unused ? early.socket : new WebSocket(early.socket.url));
    const greet = () => {
      ws.send(JSON.stringify(journal));
      failures = 0;
      link.status = "connected";
      onStatus();
    };
    if (ws.readyState === WebSocket.OPEN) greet();
    else ws.onopen = greet;
    ws.onmessage = ({ data }) => {
      afterPaint(() => ws.readyState === WebSocket.OPEN && ws.send("{}"));
      receive(JSON.parse(data), onUpdate);
    };
    ws.onclose = async ({ code }) => {
      if (code === statusQuit) link.status = "quit";
      else if (link.status === "connected") link.status = "lost";
      onStatus();
      if (failures > 0 && (await lockedOut())) {
        link.status = "locked";
        onStatus();
      }
      setTimeout(() => link.connect(onUpdate, onStatus, failures + 1), Math.min(50 * 2 ** failures, 2000));
    };
  },
};

/** @param {Update} update @param {(update: Update) => void} onUpdate */
function receive(update, onUpdate) {
  journal.ack = update.ack;
  journal.seq = Math.max(journal.seq, update.ack); // a page from the history cache may be behind its tab
  journal.outbox = journal.outbox.filter(({ seq }) => seq > update.saved);
  journal.url = update.state?.url ?? journal.url;
  journal.group = update.state?.group ?? journal.group;
  journal.home = update.home ?? journal.home;
  journal.unsaved = update.unsaved ?? journal.unsaved;
  onUpdate(update);
  for (const { seq, resolve } of waiting) if (seq <= update.ack) resolve();
  waiting = waiting.filter(({ seq }) => seq > update.ack);
}

/** Says whether a server answers that does not know this browser's cookie. */
function lockedOut() {
  return fetch("/", { method: "HEAD" }).then(({ status }) => status === 401, () => false);
}

/** Calls f at the next frame, or soon in a tab that draws none. @param {() => void} f */
function afterPaint(f) {
  const once = () => {
    cancelAnimationFrame(frame);
    clearTimeout(timer);
    f();
  };
  const frame = requestAnimationFrame(once);
  const timer = setTimeout(once, 100);
}
