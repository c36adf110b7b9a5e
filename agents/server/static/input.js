// Turns clicks, taps and keys into presses, and keeps the keyboard's focus where it was.

/**
 * A press names a card or a button by its key, or a move to jump to.
 * @typedef {object} Press
 * @property {string} [key]
 * @property {number} [goTo]
 * @property {boolean} [isTyped]
 * @property {boolean} [isHeld] Whether it comes from a key that repeats.
 *
 * @typedef {object} Listener
 * @property {(press: Press) => void} onPress
 * @property {() => void} onMiss A click was meant for a control that is no longer there.
 * @property {() => void} onImpatience A click was on no control.
 */

/** @type {Record<string, string>} */
const KEY_NAMES = { ArrowLeft: "Left", ArrowRight: "Right", " ": "Space", Escape: "Escape" };

/**
 * @param {HTMLElement} root
 * @param {Listener} listener
 */
export function listen(root, listener) {
  listenToPointer(root, listener);
  addEventListener("keydown", (event) => onKey(event, root, listener));
}

/** @param {Event} event */
function buttonAt({ target }) {
  return target instanceof Element ? target.closest("button") : null;
}

/**
 * @param {HTMLElement} root
 * @param {Listener} listener
 */
function listenToPointer(root, { onPress, onMiss, onImpatience }) {
  /** @type {HTMLElement | null} */
  let held = null;
  /** @type {string | undefined} */
  let lastClicked;

  root.addEventListener("pointerdown", (event) => {
    held = buttonAt(event);
  });
  root.addEventListener("pointerup", () => held?.isConnected === false && onMiss());
  root.addEventListener("click", (event) => {
    const [button, before] = [buttonAt(event), lastClicked];
    const { key, goTo, name } = button?.dataset ?? {};
    lastClicked = name;
    if (!button) onImpatience();
    // A double click's second half may fall on something that has only just come to lie there.
    else if (event.detail > 1 && name !== before) onMiss();
    else if (goTo) onPress({ goTo: Number(goTo) });
    else if (key) onPress({ key });
  });
}

/**
 * The typed letter or digit. On a layout that types something else there, the key's place decides.
 * @param {KeyboardEvent} event
 */
function nameOfKey({ key, code }) {
  if (/^[a-z0-9]$/i.test(key)) return key.toUpperCase();
  return KEY_NAMES[key] ?? code.match(/^(?:Key|Digit)(.)$/)?.[1];
}

/**
 * @param {KeyboardEvent} event
 * @param {HTMLElement} root
 * @param {Listener} listener
 */
function onKey(event, root, { onPress }) {
  if (event.ctrlKey || event.metaKey || event.altKey || document.querySelector("dialog[open]")) {
    return;
  }
  const [key, focus] = [nameOfKey(event), document.activeElement];
  if (event.key === "Enter" || (key === "Space" && focus?.matches("button, a"))) {
    if (event.repeat) event.preventDefault(); // The browser would click again and again.
    return;
  }
  if (!key) return;
  const cards = [.../** @type {NodeListOf<HTMLElement>} */ (root.querySelectorAll("button.spot"))];
  const step = { Left: -1, Right: 1 }[key];
  if (step && cards.length) {
    const at = cards.indexOf(/** @type {HTMLElement} */ (focus));
    cards.at(at < 0 ? Math.min(0, step) : (at + step) % cards.length)?.focus();
  } else if (step || !event.repeat) {
    onPress({ key, isTyped: true, isHeld: event.repeat });
  }
  event.preventDefault();
}

/**
 * Redraw, and put the focus back on the same control. If that is gone, the focus goes to the draw
 * pile or the newest card, so that an Enter too many does not break up the hand.
 * @param {HTMLElement} root
 * @param {() => void} redraw
 */
export function keepingFocus(root, redraw) {
  const before = /** @type {HTMLElement | null} */ (root.querySelector(":focus"));
  redraw();
  if (!before || (before.isConnected && !before.matches(".table"))) return;
  const same = `button[data-name="${CSS.escape(before.dataset.name ?? "")}"]`;
  const next = [same, "button.draw", "button.newest", "button.spot:last-child", ".table"]
    .map((selector) => root.querySelector(selector))
    .find(Boolean);
  if (next instanceof HTMLElement) next.focus({ preventScroll: true });
}
