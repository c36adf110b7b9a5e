// A key does what a click on its card or button would do.

/** @type {Record<string, string>} */
const NAMES = { ArrowLeft: "Left", ArrowRight: "Right", " ": "Space", Escape: "Escape" };

/**
 * @param {KeyboardEvent} event
 * @param {HTMLElement} root
 */
export function onKey(event, root) {
  if (event.ctrlKey || event.metaKey || event.altKey || document.querySelector("dialog[open]"))
    return;
  const [name, focus] = [NAMES[event.key] ?? event.key.toUpperCase(), document.activeElement];
  if (name === "Space" && focus?.matches("button, a")) return;

  const choices = [
    .../** @type {NodeListOf<HTMLElement>} */ (root.querySelectorAll("[data-choice]")),
  ];
  const step = { Left: -1, Right: 1 }[name];
  if (step && choices.length) {
    const at = choices.indexOf(/** @type {HTMLElement} */ (focus));
    choices.at(at < 0 ? Math.min(0, step) : (at + step) % choices.length)?.focus();
    event.preventDefault();
    return;
  }
  const key = CSS.escape(name);
  const target = root.querySelector(`[aria-keyshortcuts="${key}"], button[data-focus="${key}"]`);
  if (target instanceof HTMLElement && (step || !event.repeat)) {
    target.click();
    event.preventDefault();
  }
}

/**
 * Redrawing takes the focus away, so it is put back: on the same control, or else the first choice.
 * @param {HTMLElement} root
 * @param {() => void} redraw
 */
export function keepingFocus(root, redraw) {
  const before = /** @type {HTMLElement | null} */ (root.querySelector(":focus-visible"));
  const same = `[data-focus="${CSS.escape(before?.dataset.focus ?? "")}"]`;
  redraw();
  if (!before || (before.isConnected && !before.matches(".table"))) return;
  const next = [same, "[data-choice]", ".table"].map((it) => root.querySelector(it)).find(Boolean);
  if (next instanceof HTMLElement) next.focus({ preventScroll: true });
}
