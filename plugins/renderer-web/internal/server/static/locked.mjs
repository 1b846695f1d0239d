// The page for a visitor who has no key. It gives way once another tab has brought one.

async function retry() {
  const response = await fetch("/", { method: "HEAD" }).catch(() => undefined);
  if (response?.ok) location.reload();
}

addEventListener("focus", retry);
document.addEventListener("visibilitychange", retry);
