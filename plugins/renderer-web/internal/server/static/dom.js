// Changes the document to match HTML from the server, touching only what differs, so that
// the focus, the selection and what the user has unfolded all stay.

/**
 * @typedef {object} Patch See Patch in package view.
 * @property {"fill" | "put" | "order" | "grow" | "append"} op
 * @property {string} id
 * @property {string} [html]
 * @property {string} [tail]
 * @property {string} [text]
 * @property {string[]} [keys]
 */

/**
 * Returns one of the page's fixed elements.
 * @template {HTMLElement} [T=HTMLElement]
 * @param {string} id
 * @param {new () => T} [type]
 * @returns {T}
 */
export function element(id, type) {
  const found = document.getElementById(id);
  if (!(found instanceof (type ?? HTMLElement))) throw new Error(`the page has no #${id}`);
  return /** @type {T} */ (found);
}

/** The folds that the user has opened or closed. @type {WeakSet<Element>} */
const toggled = new WeakSet();
document.addEventListener("click", ({ target }) => {
  const fold = target instanceof Element && target.closest("summary")?.parentElement;
  if (fold) toggled.add(fold);
});

/** @param {Patch} patch */
export function applyPatch({ op, id, html = "", tail = "", text = "", keys = [] }) {
  const target = document.getElementById(id);
  if (!target) return;
  switch (op) {
    case "fill":
      return morphChildren(target, parse(html));
    case "put":
      return put(target, parse(html));
    case "order":
      return order(target, keys);
    case "grow":
      return grow(target, parse(html), parse(tail));
    case "append":
      return append(target, text);
  }
}

/**
 * Makes a change that may move or remove the element that has the focus. One that moved gets
 * the focus back, and the keyboard goes to fallback from one that has gone.
 * @param {HTMLElement} fallback
 * @param {() => void} change
 */
export function keepingFocus(fallback, change) {
  const focused = document.activeElement;
  const byKeyboard = focused?.matches(":focus-visible");
  change();
  if (!(focused instanceof HTMLElement) || document.activeElement !== document.body) return;
  if (focused.isConnected) focused.focus({ preventScroll: true });
  else if (byKeyboard) fallback.focus();
}

/** @param {string} html */
function parse(html) {
  const template = document.createElement("template");
  template.innerHTML = html;
  return [...template.content.childNodes];
}

/** @param {Element} list @param {Node[]} nodes */
function put(list, [node]) {
  const old = node instanceof Element && document.getElementById(node.id);
  if (old) morph(old, node);
  else list.append(node);
}

/** @param {Element} list @param {string[]} keys */
function order(list, keys) {
  const wanted = new Set(keys);
  for (const child of [...list.children]) if (!wanted.has(child.id)) child.remove();
  let next = list.firstElementChild;
  for (const key of keys) {
    if (next?.id === key) next = next.nextElementSibling;
    else list.insertBefore(element(key), next);
  }
}

/** @param {HTMLElement} prose @param {Node[]} settled @param {Node[]} tail */
function grow(prose, settled, tail) {
  const from = Number(prose.dataset.settled ?? 0);
  morphChildren(prose, [...settled, ...tail], from);
  prose.dataset.settled = String(from + settled.length);
}

/** @param {HTMLElement} target @param {string} text */
function append(target, text) {
  /** @type {Element} */
  let block = target;
  while (block.lastElementChild?.matches("p, ul, ol, li, blockquote, figure, pre, pre > code, table, tbody, tr, td")) {
    block = block.lastElementChild;
  }
  const scrolls = target.matches(".output") && target.scrollHeight - target.scrollTop - target.clientHeight < 4;
  if (block.lastChild instanceof Text) block.lastChild.appendData(text);
  else block.append(text);
  if (scrolls) target.scrollTop = target.scrollHeight;
}

/** @param {Node} node */
const idOf = (node) => (node instanceof Element ? node.getAttribute("id") : null);

/** What a control does. The two values of a switch are one action. @param {HTMLElement} control */
const actionOf = ({ dataset: { page, do: intent, id, value = "" } }) => JSON.stringify([page, intent, id, value.replace(/^(true|false)$/, "")]);

/**
 * Whether morphing would give another action to a button that the user is about to press, as when Discard takes Cancel's place.
 * @param {Node} old
 * @param {Node} node
 */
const misleads = (old, node) =>
  old instanceof HTMLButtonElement && node instanceof HTMLElement && !old.id && old.matches(":focus, :active") && actionOf(old) !== actionOf(node);

/** Makes parent's children, from an index on, like nodes. @param {Element} parent @param {Node[]} nodes */
function morphChildren(parent, nodes, from = 0) {
  /** @type {ChildNode | null} */
  let old = parent.childNodes[from] ?? null;
  const ids = new Set(nodes.map(idOf));
  for (const node of nodes) {
    const id = idOf(node);
    // An element with an id is never made into another: it is moved, or dropped if its id is gone.
    /** @type {ChildNode | "" | null} */
    const same = id && (old && idOf(old) === id ? old : parent.children.namedItem(id));
    while (old && (idOf(old) ? !ids.has(idOf(old)) : same)) old = drop(old);
    if (same && old !== same) old = parent.insertBefore(same, old);
    if (old && old.nodeName === node.nodeName && idOf(old) === id && !misleads(old, node)) {
      morph(old, node);
      old = old.nextSibling;
    } else {
      parent.insertBefore(node, old);
    }
  }
  while (old) old = drop(old);
}

/** Removes a node, and returns the next. @param {ChildNode} node */
function drop(node) {
  const next = node.nextSibling;
  node.remove();
  return next;
}

/** @param {Node} old @param {Node} node */
function morph(old, node) {
  if (old instanceof Text && node instanceof Text) return morphText(old, node.data);
  if (!(old instanceof Element && node instanceof Element) || old.isEqualNode(node)) return;
  if (toggled.has(old)) node.toggleAttribute("open", old.hasAttribute("open"));
  for (const name of old.getAttributeNames()) {
    // These two are the page's own.
    if (!node.hasAttribute(name) && name !== "style" && name !== "tabindex") old.removeAttribute(name);
  }
  for (const { name, value } of node.attributes) {
    if (old.getAttribute(name) !== value) old.setAttribute(name, value);
  }
  morphChildren(old, [...node.childNodes]);
}

/** Replaces only the end that differs: setting all of it would collapse a selection. @param {Text} old @param {string} text */
function morphText(old, text) {
  const { data } = old;
  if (data === text) return;
  let same = 0;
  while (same < data.length && data[same] === text[same]) same++;
  old.replaceData(same, data.length - same, text.slice(same));
}
