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
 * @property {(why: "missed" | "double") => void} onMiss A click is not to count.
 * @property {() => void} onImpatience A click, or Enter, was on no control.
 */

/** @type {Record<string, string>} */
const KEY_NAMES = { ArrowLeft: "Left", ArrowRight: "Right", " ": "Space", Escape: "Escape" };

// Clicks or taps within so many milliseconds and pixels are one gesture. Not every browser says so.
const [GESTURE_TIME, GESTURE_REACH] = [500, 24];
const MEANT_FOR_REPEATING = ["back", "next", "mistake"];

/**
 * @param {HTMLElement} root
 * @param {Listener} listener
 */
export function listen(root, listener) {
  listenToPointer(root, listener);
  addEventListener("keydown", (event) => onKey(event, root, listener));
}

/**
 * @param {MouseEvent} first
 * @param {MouseEvent} second
 */
function isOneGesture(first, second) {
  const distance = Math.hypot(second.clientX - first.clientX, second.clientY - first.clientY);
  const isSoon = second.detail > 1 || second.timeStamp - first.timeStamp < GESTURE_TIME;
  return isSoon && distance < GESTURE_REACH;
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
  /** @type {MouseEvent | undefined} */
  let last;

  root.addEventListener("pointerdown", (event) => {
    held = buttonAt(event);
  });
  root.addEventListener("pointerup", () => held?.isConnected === false && onMiss("missed"));
  root.addEventListener("click", (event) => {
    const [button, before] = [buttonAt(event), last];
    const { key, goTo, command = "" } = button?.dataset ?? {};
    const isByKey = event.detail === 0;
    last = isByKey ? undefined : event;
    const isRepeat = before && !isByKey && isOneGesture(before, event);
    if (!button) onImpatience();
    else if (isRepeat && !MEANT_FOR_REPEATING.includes(command)) onMiss("double");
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
function onKey(event, root, { onPress, onImpatience }) {
  if (event.ctrlKey || event.metaKey || event.altKey || document.querySelector("dialog[open]")) {
    return;
  }
  const [key, focus] = [nameOfKey(event), document.activeElement];
  if (event.key === "Enter" || (key === "Space" && focus?.matches("button, a"))) {
    if (event.repeat) event.preventDefault(); // The browser would click again and again.
    if (!focus?.matches("button, a, input")) onImpatience();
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
