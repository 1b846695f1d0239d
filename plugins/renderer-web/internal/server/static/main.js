// Joins the page's parts to its socket.

import { keepTime } from "./clock.js";
import { field, intend, reportTyping, syncComposer } from "./composer.js";
import { copy, focusSearch, syncDrawer, syncFilter } from "./controls.js";
import { syncDialog } from "./dialog.js";
import { applyPatch, element, keepingFocus } from "./dom.js";
import { syncGroups } from "./groups.js";
import "./formula.js";
import { link } from "./link.js";
import "./repeats.js";
import { replay } from "./replay.js";
import { syncRequest } from "./request.js";
import "./stops.js";
import { showTrouble } from "./stranded.js";
import { go, state, syncRunning, syncTask } from "./task.js";

const troubles = {
  connected: "",
  lost: "Disconnected. Trying to reconnect; what you type is kept.",
  quit: "Berth has quit. Start it again and open the address that it prints.",
  locked: "Berth has been started again. Open the new address that it printed, and this tab carries on.",
};

/** @param {import("./link.js").Update} update */
function show(update) {
  keepingFocus(field, () => {
    update.shell?.forEach(applyPatch);
    syncTask(update);
  });
  syncComposer(update.text);
  syncRequest();
  if (!state) return;
  syncDialog(state.dialog);
  syncFilter(state.filter);
  syncDrawer(state.view);
  syncGroups();
  if (document.documentElement.dataset.theme !== state.theme) document.documentElement.dataset.theme = state.theme;
  document.body.toggleAttribute("data-enter-sends", state.enterToSend);
  if (update.copy) copy(update.copy);
  if (update.search) focusSearch();
  if (state.alerts && "Notification" in window) notify(update.alert);
  keepTime();
  document.body.dataset.ready = "";
}

let askedToNotify = false;

/** Shows an alert, if there is one and the browser allows it. @param {import("./link.js").Alert | undefined} alert */
function notify(alert) {
  // A browser asks its user only just after a key or a click.
  if (Notification.permission === "default" && !askedToNotify && navigator.userActivation.isActive) {
    askedToNotify = true;
    Notification.requestPermission();
  }
  if (!alert || Notification.permission !== "granted") return;
  const { title, body, url } = alert;
  // Every tab hears of it. With one tag, the browser shows it once.
  new Notification(title, { body, tag: url }).onclick = () => {
    focus();
    go(url);
  };
}

function reportVisibility() {
  intend({ do: "visible", value: String(!document.hidden) });
}

function showStatus() {
  const trouble = troubles[link.status];
  showTrouble(element("connection"), trouble);
  element("send", HTMLButtonElement).disabled = Boolean(trouble);
  document.body.classList.toggle("offline", Boolean(trouble));
  for (const control of document.querySelectorAll("[data-do]")) control.ariaDisabled = trouble ? "true" : null;
  syncRunning();
  if (!trouble) reportVisibility();
}

document.addEventListener("visibilitychange", reportVisibility);

/** Says whether closing the tab would lose text. The home is never stored, and nothing is without a connection. */
function holdsOnlyCopy() {
  const { home, unsaved, outbox } = link.journal;
  if (home.trim() || state?.homeFiles || (state?.home && field.value.trim())) return true;
  const unsent = field.value !== link.journal.text || outbox.some((intent) => intent.do === "edit");
  return link.status !== "connected" && (unsaved.length > 0 || (unsent && field.value.trim() !== ""));
}

addEventListener("beforeunload", (event) => {
  if (holdsOnlyCopy()) event.preventDefault();
});
addEventListener("pagehide", () => {
  reportTyping();
  link.store();
});
replay();
link.connect(show, showStatus);
