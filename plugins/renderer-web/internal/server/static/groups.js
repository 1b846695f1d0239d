// The sidebar starts with the projects that fill a screen. The others come as they near the view.

import { intend } from "./composer.js";
import { element } from "./dom.js";

const nearing = new IntersectionObserver((entries) => {
  if (entries.some((entry) => entry.isIntersecting)) intend({ do: "all-groups" });
}, { root: element("listing"), rootMargin: "300px" });

/** Watches the button that stands for the others, while there is one. */
export function syncGroups() {
  const button = document.getElementById("all-groups");
  if (button) nearing.observe(button);
  else nearing.disconnect();
}
