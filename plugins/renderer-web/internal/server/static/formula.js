// A selection that has formulas is copied with their TeX, since their glyphs alone mean little.

import { element } from "./dom.js";

document.addEventListener("copy", (event) => {
  const selection = getSelection();
  const formulas = [...document.querySelectorAll(".formula")].filter((f) => selection?.containsNode(f, true));
  if (formulas.length === 0 || selection?.isCollapsed || !event.clipboardData) return;
  const scroller = element("scroller");
  const top = scroller.scrollTop;
  for (const formula of formulas) formula.classList.add("as-source");
  event.clipboardData.setData("text/plain", String(selection));
  for (const formula of formulas) formula.classList.remove("as-source");
  scroller.scrollTop = top;
  event.preventDefault();
});
