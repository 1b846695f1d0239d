// The times that move: countdowns to data-until, and the time elapsed since data-since.

/** @type {number | undefined} */
let ticker;

/** Writes each of those times, and goes on for as long as the page has one. */
export function keepTime() {
  clearTimeout(ticker);
  const times = /** @type {NodeListOf<HTMLElement>} */ (document.querySelectorAll("time[data-until], time[data-since]"));
  for (const time of times) {
    const { until, since } = time.dataset;
    const text = until ? remaining(Number(until) - Date.now()) : elapsed(Date.now() - Number(since));
    if (time.textContent !== text) time.textContent = text;
  }
  if (times.length > 0) ticker = setTimeout(keepTime, 250);
}

/** @param {number} ms */
function remaining(ms) {
  const seconds = Math.max(0, Math.ceil(ms / 1000));
  return seconds > 90 ? `${Math.round(seconds / 60)} min` : `${seconds} s`;
}

/** @param {number} ms */
function elapsed(ms) {
  const all = Math.max(0, Math.floor(ms / 1000));
  const [hours, minutes] = [Math.floor(all / 3600), Math.floor(all / 60) % 60];
  return `${hours ? `${hours}h` : ""}${all >= 60 ? `${minutes}m` : ""}${all % 60}s`;
}
