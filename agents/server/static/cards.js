import { html, svg } from "./dom.js";

/** @import {Card} from "./types.js" */

/**
 * @param {string} suit
 * @param {string} role
 */
function pip(suit, role) {
  return svg("svg", { class: role, "aria-hidden": "true" }, svg("use", { href: `#${suit}` }));
}

/** @param {Card | null} card Null lies face down. */
export function drawCard(card) {
  if (!card) return html("span", { class: "card back" });
  const [rank, suit] = [card.code.slice(0, -1), card.code.slice(-1)];
  const corner = html("span", { class: "corner" }, rank, pip(suit, "small"));
  const middle = "JQK".includes(rank)
    ? html("span", { class: "court" }, rank, pip(suit, "small"))
    : pip(suit, "pip");
  return html("span", { class: `card suit-${suit}`, "aria-hidden": "true" }, corner, middle);
}
