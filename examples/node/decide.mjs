// The New Task decision. docs/new-task-cases.json holds its cases.

/**
 * @typedef {object} Candidate
 * @property {string} id
 * @property {string} [updatedAt]
 * @property {number} messageCount
 * @property {boolean} [archived]
 * @property {boolean} [leaving] This renderer has asked to archive or delete it.
 * @property {boolean} [busy] It has a live row, a running turn or a submitted draft.
 * @property {boolean} [creating] This renderer's session.create for it is in flight.
 */

/**
 * Says what a press of New Task does in one group.
 * @param {Candidate[]} group The group's sessions, in any order.
 * @param {string} selected The id of the selected session, or "".
 * @returns {{verdict: "stay" | "reuse" | "create", slot: string}}
 */
export function decide(group, selected) {
  const latest = group.filter((s) => !s.archived && !s.leaving).sort(byAge).at(-1);
  if (!latest || latest.messageCount > 0 || latest.busy) return { verdict: "create", slot: "" };
  return { verdict: latest.id === selected ? "stay" : "reuse", slot: latest.id };
}

/**
 * Puts a create in flight after every stored session, and one with nothing submitted last.
 * @param {Candidate} a
 * @param {Candidate} b
 */
function byAge(a, b) {
  const rank = (/** @type {Candidate} */ s) => (!s.creating ? 0 : s.busy ? 1 : 2);
  const time = (/** @type {Candidate} */ s) => (s.updatedAt ? Date.parse(s.updatedAt) : 0);
  return rank(a) - rank(b) || time(a) - time(b) || (a.id < b.id ? -1 : 1);
}
