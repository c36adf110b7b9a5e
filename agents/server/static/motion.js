// Carries cards from where they lay to where they have just been drawn.

import { DRAW_PILE } from "./table.js";

/** @import {Move} from "./types.js" */

const stillness = matchMedia("(prefers-reduced-motion: reduce)");

/** @param {HTMLElement} table */
function spotsOn(table) {
  return [.../** @type {NodeListOf<HTMLElement>} */ (table.querySelectorAll("[data-spot]"))];
}

/**
 * @param {HTMLElement} table
 * @param {() => void} redraw
 * @param {Move} move
 * @param {number} milliseconds
 */
export function carry(table, redraw, move, milliseconds) {
  const boxes = new Map(spotsOn(table).map((it) => [it.dataset.spot, it.getBoundingClientRect()]));
  // A hidden card always leaves from the end, or its place would tell if it was just drawn.
  const lastInHand = table.querySelector(`[data-seat="${move.seat}"] .spot:last-child`);
  const source = move.kind === "draw" ? boxes.get(DRAW_PILE) : lastInHand?.getBoundingClientRect();
  redraw();
  if (stillness.matches) return;

  const thrown = move.kind === "discard" ? move.cards[0]?.code : undefined;
  for (const spot of spotsOn(table)) {
    const isDrawn = move.kind === "draw" && spot.closest(".seat");
    const isNew = isDrawn || spot.dataset.spot === thrown;
    const from = boxes.get(spot.dataset.spot) ?? (isNew ? source : undefined);
    const to = spot.getBoundingClientRect();
    if (!from || (from.x === to.x && from.y === to.y)) continue;
    const start = `translate(${from.x - to.x}px, ${from.y - to.y}px) scale(${from.height / to.height})`;
    spot.animate(
      { transform: [start, "none"], transformOrigin: ["0 0", "0 0"] },
      { duration: milliseconds, easing: "cubic-bezier(0.3, 0, 0.2, 1)" },
    );
  }
}
