// The way to any move of a replay: a slider, which in a review lies unseen over the graph.

import { fill, html, svg } from "./dom.js";

/** @import {Display, Graph} from "./types.js" */

const DOT_REACH = 14; // A click within so many pixels of a mistake's dot means that mistake.

export class Timeline {
  #caption = html("figcaption");
  #picture = svg("svg", { "aria-hidden": "true" });
  #slider = html("input", { type: "range", "aria-label": "Moves made", "data-go-to": 0 });
  /** @type {Graph | null} */
  #graph = null;

  /** @param {(moves: number) => void} onJump */
  constructor(onJump) {
    const track = html("div", {}, this.#picture, this.#slider);
    this.element = html("figure", {}, this.#caption, track);
    // Over a graph the slider's own reading is off by part of its thumb, so the pointer decides.
    let isPointing = false;
    this.#slider.addEventListener("pointerdown", () => {
      isPointing = Boolean(this.#graph);
    });
    this.#slider.addEventListener("keydown", () => {
      isPointing = false;
    });
    this.#slider.addEventListener("pointerup", (event) => {
      if (isPointing && this.#graph) onJump(this.#movesAt(event, this.#graph));
    });
    this.#slider.addEventListener("change", () => isPointing || onJump(this.#slider.valueAsNumber));
  }

  /** @param {Display} display */
  show({ graph, number, length }) {
    this.#graph = graph;
    this.element.hidden = !length;
    this.element.className = graph ? "timeline graph" : "timeline";
    this.#slider.max = String(length);
    this.#slider.valueAsNumber = number;
    const now = graph?.points.findLast((point) => point.moves <= number) ?? graph?.points[0];
    fill(this.#caption, graph?.title, now && html("b", {}, now.label));
    fill(this.#picture, ...(graph ? drawGraph(graph, number) : []));
  }

  /**
   * @param {PointerEvent} event
   * @param {Graph} graph
   */
  #movesAt({ clientX, clientY }, graph) {
    const box = this.#picture.getBoundingClientRect();
    const [x, y] = [clientX - box.left, box.bottom - clientY];
    const [nearest] = dotsOf(graph)
      .map(({ moves, height }) => ({
        moves,
        distance: Math.hypot((box.width * moves) / graph.moves - x, box.height * height - y),
      }))
      .toSorted((first, second) => first.distance - second.distance);
    if (nearest && nearest.distance <= DOT_REACH) return nearest.moves;
    return Math.round((graph.moves * x) / box.width);
  }
}

/** @param {Graph} graph */
function dotsOf(graph) {
  return graph.points.filter((point) => point.tone !== "plain");
}

/**
 * In per cent of the picture, so that it fits any height while its dots stay round.
 * @param {Graph} graph
 * @param {number} shown
 */
function drawGraph(graph, shown) {
  const x = (/** @type {number} */ moves) => (100 * moves) / graph.moves;
  const y = (/** @type {number} */ height) => 100 * (1 - height);
  const curve = graph.points.map((point) => `${x(point.moves)},${y(point.height)}`).join(" ");
  const ends = [graph.points.at(-1), graph.points[0]];
  const feet = ends.map((point) => `${x(point?.moves ?? 0)},${y(0)}`).join(" ");
  const lines = svg(
    "svg",
    { viewBox: "0 0 100 100", preserveAspectRatio: "none" },
    svg("polygon", { points: `${curve} ${feet}` }),
    graph.even !== null &&
      svg("line", { class: "even", x1: 0, x2: 100, y1: y(graph.even), y2: y(graph.even) }),
    svg("line", { class: "now", x1: x(shown), x2: x(shown), y1: 0, y2: 100 }),
    svg("polyline", { points: curve }),
  );
  const dots = dotsOf(graph).map(({ moves, height, tone }) =>
    svg("circle", { cx: `${x(moves)}%`, cy: `${y(height)}%`, r: 4.5, "data-tone": tone }),
  );
  return [lines, ...dots];
}
