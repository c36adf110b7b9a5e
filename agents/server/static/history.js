// A visitor's earlier games and progress.

import { addressOf } from "./api.js";
import { html } from "./dom.js";

/** @import {Child} from "./dom.js" */
/** @import {GameRow, Lobby, ProgressRow} from "./types.js" */

const UNFOLDED = 10; // the latest games, which are in view without a click
const dates = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });

/** @param {GameRow} game */
function drawGame({ path, title, outcome, details, started }) {
  const when = started ? ` · ${dates.format(new Date(started))}` : "";
  const words = html("span", {}, html("b", {}, title), html("small", {}, details + when));
  const badge = html(
    "span",
    { class: `badge ${outcome}` },
    outcome === "unfinished" ? "go on" : outcome,
  );
  return html("li", {}, html("a", { href: addressOf(path) }, words, badge));
}

/** @param {ProgressRow} progress */
function drawProgress({ title, score, outcomes, trend }) {
  const strip = outcomes.map((it) =>
    html("span", { class: `badge ${it}`, title: it }, it.charAt(0)),
  );
  const stripLabel = { class: "strip", role: "img", "aria-label": outcomes.join(", ") };
  return html(
    "li",
    {},
    html("b", {}, title),
    html("p", {}, score),
    strip.length > 0 && html("p", stripLabel, ...strip),
    html("small", {}, trend),
  );
}

/**
 * @param {string} heading
 * @param {HTMLElement[]} items
 * @param {Child} [more]
 */
function drawList(heading, items, more) {
  const list = html("ul", {}, ...items);
  const box = html("section", { class: "box history" }, html("h2", {}, heading), list, more);
  return items.length > 0 && box;
}

/** @param {Lobby} lobby */
export function drawHistory({ games, progress }) {
  const latest = games.map(drawGame);
  const earlier = latest.splice(UNFOLDED);
  const fold = html("summary", {}, `Earlier games (${earlier.length})`);
  const folded = earlier.length > 0 && html("details", {}, fold, html("ul", {}, ...earlier));
  return [
    drawList("Your games", latest, folded),
    drawList("Your progress", progress.map(drawProgress)),
  ];
}
