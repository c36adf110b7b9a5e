import { html, svg } from "./dom.js";

/** @import {Graph} from "./types.js" */

const [WIDTH, HEIGHT, MARGIN] = [320, 96, 7];

/**
 * A slider lies over the picture, so that a mouse, a finger and the keyboard can all move on it.
 * @param {Graph} graph
 * @param {number} shown
 */
export function drawnGraph(graph, shown) {
  const x = (/** @type {number} */ moves) => MARGIN + ((WIDTH - 2 * MARGIN) * moves) / graph.moves;
  const y = (/** @type {number} */ height) => HEIGHT - MARGIN - (HEIGHT - 2 * MARGIN) * height;
  const curve = graph.points.map((point) => `${x(point.moves)},${y(point.height)}`).join(" ");
  const ends = [graph.points.at(-1), graph.points[0]];
  const feet = ends.map((point) => `${x(point?.moves ?? 0)},${y(0)}`).join(" ");
  const dots = graph.points
    .filter((point) => point.tone !== "plain")
    .map((it) => svg("circle", { cx: x(it.moves), cy: y(it.height), r: 4, "data-tone": it.tone }));
  const now = (graph.points.findLast((point) => point.moves <= shown) ?? graph.points[0])?.label;
  const picture = svg(
    "svg",
    { viewBox: `0 0 ${WIDTH} ${HEIGHT}`, "aria-hidden": "true" },
    svg("polygon", { points: `${curve} ${feet}` }),
    svg("line", { class: "even", x1: 0, x2: WIDTH, y1: y(0.5), y2: y(0.5) }),
    svg("line", { class: "now", x1: x(shown), x2: x(shown), y1: 0, y2: HEIGHT }),
    svg("polyline", { points: curve }),
    ...dots,
  );
  const range = { type: "range", max: graph.moves, value: shown, "data-focus": "graph" };
  return html(
    "figure",
    { class: "graph" },
    html("figcaption", {}, graph.title, html("b", {}, now)),
    html("div", {}, picture, html("input", { ...range, "aria-label": "Moves made" })),
  );
}
