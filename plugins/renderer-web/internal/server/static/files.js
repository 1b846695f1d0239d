// Files that are chosen, pasted or dropped. They go to the composer by upload.

import { field, intend } from "./composer.js";
import { element } from "./dom.js";
import { link } from "./link.js";
import { state } from "./task.js";

export const picker = element("files", HTMLInputElement);

/** @param {Iterable<File>} files */
function attach(files) {
  element("refusal").hidden = true;
  const limit = state?.maxUpload ?? Infinity;
  for (const file of files) {
    if (link.status !== "connected") refuse(`${file.name} was not attached: Berth is not connected.`);
    else if (file.size > limit) refuse(`${file.name} was not attached: it is over the limit of ${limit / 2 ** 20} MiB; name its path in the prompt instead`);
    else upload(file);
  }
  field.focus();
}

/** The intent gives the file its place in this task's composer, wherever the tab goes next. @param {File} file */
async function upload(file) {
  const seq = intend({ do: "attach", value: file.name });
  await link.caughtUp();
  const query = new URLSearchParams({ tab: link.journal.tab, intent: String(seq) });
  // Of any failure that the server sees, it tells the user itself.
  await fetch(`/upload?${query}`, { method: "POST", body: file }).catch(() => intend({ do: "attach-failed", index: seq }));
}

/** Says what the page itself could not do. @param {string} text */
export function refuse(text) {
  Object.assign(element("refusal"), { textContent: text, hidden: false });
}

picker.addEventListener("change", () => {
  attach([...(picker.files ?? [])]);
  picker.value = "";
});

field.addEventListener("paste", (event) => {
  const data = event.clipboardData;
  // Office programs copy a picture of the text with the text. The text is what is meant.
  if (!data?.files.length || (data.types.includes("text/html") && data.getData("text/plain"))) return;
  event.preventDefault();
  attach([...data.files]);
});

for (const type of /** @type {const} */ (["dragover", "dragleave", "drop"])) {
  addEventListener(type, (event) => {
    if (!event.dataTransfer?.types.includes("Files")) return;
    event.preventDefault();
    document.body.classList.toggle("dropping", type === "dragover");
    if (type === "drop") attach([...event.dataTransfer.files]);
  });
}
