// A visitor's earlier games and progress.

import { html } from "./dom.js";

/** @import {Lobby, PastGame, Standing} from "./types.js" */

const dates = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });

/** @param {PastGame} game */
function drawnGame({ path, title, outcome, details, started }) {
  const when = started ? ` · ${dates.format(new Date(started))}` : "";
  const words = html("span", {}, html("b", {}, title), html("small", {}, details + when));
  const badge = html(
    "span",
    { class: `badge ${outcome}` },
    outcome === "unfinished" ? "go on" : outcome,
  );
  return html("li", {}, html("a", { href: path }, words, badge));
}

/** @param {Standing} standing */
function drawnStanding({ title, score, outcomes, trend }) {
  const strip = outcomes.map((it) =>
    html("span", { class: `badge ${it}`, title: it }, it.charAt(0)),
  );
  return html(
    "li",
    {},
    html("p", { class: "across" }, html("b", {}, title), score),
    html("p", { class: "strip", role: "img", "aria-label": outcomes.join(", ") }, ...strip),
    html("small", {}, trend),
  );
}

/**
 * @param {string} heading
 * @param {HTMLElement[]} items
 */
function list(heading, items) {
  const box = html(
    "section",
    { class: "box history" },
    html("h2", {}, heading),
    html("ul", {}, ...items),
  );
  return items.length > 0 && box;
}

/** @param {Lobby} lobby */
export function drawnHistory({ games, progress }) {
  return [
    list("Your games", games.map(drawnGame)),
    list("Your progress", progress.map(drawnStanding)),
  ];
}
