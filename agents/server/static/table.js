// Draws a scene. Each card lies in a spot, whose key lets motion.js follow it.

import { drawCard } from "./cards.js";
import { html } from "./dom.js";

/** @import {Card, Choice, Mark, Move, Scene} from "./types.js" */

/**
 * @typedef {object} Setting
 * @property {string} status
 * @property {string[]} captions
 * @property {Choice[]} [choices]
 * @property {Mark[]} [marks]
 * @property {Move} [move] The one that is being shown.
 * @property {Card[]} [taken] Those of the last move.
 */

export const DRAW_PILE = "draw";

/**
 * @param {Card | null} card
 * @param {string} key
 * @param {Setting} setting
 */
function drawSpot(card, key, { choices = [], marks = [], taken = [] }) {
  const isHere = (/** @type {Choice | Mark} */ it) => (it.card?.code ?? DRAW_PILE) === key;
  const [choice, mark] = [choices.find(isHere), marks.findLast(isHere)];
  const shared = { "data-spot": key, "data-tone": mark?.tone };
  const face = [drawCard(card), mark && html("span", { class: `mark ${mark.label}` }, mark.label)];
  if (!choice) {
    const label = [card?.name ?? "face down", mark?.label].filter(Boolean).join(", ");
    return html("span", { class: "spot", role: "img", "aria-label": label, ...shared }, ...face);
  }
  const attributes = {
    class: `spot ${choice.kind} ${taken.at(-1)?.code === key ? "newest" : ""}`,
    type: "button",
    "data-choice": choices.indexOf(choice),
    "data-key": choice.key,
    "data-name": `${choice.kind} ${key}`,
    "aria-label": [choice.label, mark?.label].filter(Boolean).join(", "),
    "aria-keyshortcuts": choice.key,
  };
  return html("button", { ...attributes, ...shared }, ...face, html("kbd", {}, choice.key));
}

/**
 * @param {Scene} scene
 * @param {number} seat
 * @param {Setting} setting
 */
function drawSeat(scene, seat, setting) {
  const [hand, name, { move }] = [[...(scene.hands[seat] ?? [])], scene.names[seat], setting];
  // Everybody sees what is picked up, so it stays face up for a moment.
  if (move?.kind === "pick_up" && move.seat === seat) {
    hand.splice(-move.cards.length, move.cards.length, ...move.cards);
  }
  const spots = hand.map((card, at) => drawSpot(card, card?.code ?? `${seat}:${at}`, setting));
  const states = [
    seat === scene.seat ? "own" : "rival",
    seat === (scene.winner ?? scene.current_player) ? "in-focus" : "",
    seat === scene.winner ? "winner" : "",
  ];
  const caption = setting.captions[seat];
  return html(
    "div",
    { class: `seat ${states.join(" ")}`, role: "group", "aria-label": name, "data-seat": seat },
    html("p", { class: "name" }, html("b", {}, name), caption && html("span", {}, caption)),
    html("div", { class: "hand" }, ...spots),
  );
}

/**
 * @param {string} name
 * @param {number} size
 * @param {HTMLElement[]} spots
 */
function drawPile(name, size, spots) {
  const depth = Math.min(3, Math.ceil((size - spots.length) / 10));
  return html(
    "div",
    { class: "pile", role: "group", "aria-label": `${name}, ${size}` },
    html("div", { class: `fan depth-${depth}` }, ...spots),
    html("p", { "aria-hidden": "true" }, `${name} `, html("b", {}, String(size))),
  );
}

/**
 * @param {Scene} scene
 * @param {Setting} setting
 */
export function drawTable(scene, setting) {
  const rivals = scene.hands.map((_, seat) => seat).filter((seat) => seat !== scene.seat);
  const upper = scene.discard_pile.slice(-Math.max(1, rivals.length));
  const stock = scene.draw_pile_size ? [drawSpot(null, DRAW_PILE, setting)] : [];
  const fanned = upper.map((card) => drawSpot(card, card.code, setting));
  return html(
    "div",
    { class: `felt rivals-${rivals.length}` },
    html("div", { class: "rivals" }, ...rivals.map((seat) => drawSeat(scene, seat, setting))),
    html(
      "div",
      { class: "piles" },
      drawPile("Draw pile", scene.draw_pile_size, stock),
      drawPile("Discards", scene.discard_pile.length, fanned),
    ),
    html("h1", { class: `status ${scene.winner === null ? "" : "final"}` }, setting.status),
    drawSeat(scene, scene.seat, setting),
  );
}
