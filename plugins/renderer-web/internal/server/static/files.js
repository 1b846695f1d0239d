// Files that are chosen, pasted or dropped. They go to the composer by upload.

import { field } from "./composer.js";
import { element } from "./dom.js";
import { link } from "./link.js";
import { state } from "./task.js";

export const picker = element("files", HTMLInputElement);

/** Resolves when every upload so far has ended, and is unset if none is under way. @type {Promise<void> | undefined} */
export let uploads;

/** @param {Iterable<File>} files */
function attach(files) {
  element("refusal").hidden = true;
  for (const file of files) {
    const done = (uploads ?? Promise.resolve())
      .then(() => upload(file))
      .catch((/** @type {Error} */ error) => refuse(`${file.name} was not attached: ${error.message}`))
      .finally(() => {
        if (uploads === done) uploads = undefined;
      });
    uploads = done;
  }
  field.focus();
}

/** @param {File} file */
async function upload(file) {
  if (link.status !== "connected") throw new Error("Berth is not connected.");
  await link.caughtUp(); // the file goes to the task that the page shows
  const limit = state?.maxUpload ?? Infinity;
  if (file.size > limit) throw new Error(`it is over the limit of ${limit / 2 ** 20} MiB; name its path in the prompt instead`);
  const query = new URLSearchParams({ tab: link.journal.tab, name: file.name });
  const response = await fetch(`/upload?${query}`, { method: "POST", body: file });
  if (!response.ok) throw new Error(await response.text());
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
