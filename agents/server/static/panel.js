// What stands beside the table: buttons, the coach's words, a bot's mind and the log.

import { html } from "./dom.js";
import { drawnGraph } from "./graph.js";

/** @import {Insight, Line, Offer, View} from "./types.js" */

/** @type {Record<string, string>} */
const KEY_SIGNS = { Left: "←", Right: "→", Escape: "Esc" };
const PROMINENT = ["again", "another", "tie", "practise", "play"];

/**
 * @param {Offer} offer
 * @param {boolean} isProminent
 */
function button({ command, label, key, enabled }, isProminent) {
  const attributes = {
    type: "button",
    class: isProminent ? "primary" : "",
    "data-command": command,
    "data-focus": key,
    "aria-disabled": String(!enabled),
  };
  return html(
    "button",
    attributes,
    label,
    html("kbd", { "aria-hidden": "true" }, KEY_SIGNS[key] ?? key),
  );
}

/** @param {Insight} insight */
function drawnInsight({ title, headings, moves, value, legend }) {
  const rows = moves.map((it) => {
    const chance = html("td", { class: "bar-cell" }, it.probability_in_words);
    chance.style.setProperty("--share", String(it.probability));
    return html(
      "tr",
      { class: it.is_played ? "played" : "" },
      html("th", { scope: "row" }, it.move),
      chance,
      html("td", { class: it.is_best ? "best" : "" }, it.outlook),
    );
  });
  const head = html("tr", {}, ...headings.map((text) => html("th", { scope: "col" }, text)));
  return html(
    "section",
    { class: "insight" },
    html(
      "table",
      {},
      html("caption", {}, title),
      html("thead", {}, head),
      html("tbody", {}, ...rows),
    ),
    html("p", {}, `${value} ${legend}`),
  );
}

/**
 * @param {Line} line
 * @param {"li" | "p"} tag
 */
export function drawnLine({ text, tone }, tag = "li") {
  return html(tag, { "data-tone": tone }, text);
}

/** @param {Line[]} lines */
export function drawnSummary([result, ...rest]) {
  const close = html(
    "button",
    { type: "button", class: "primary", "data-command": "summary" },
    "See the moves",
  );
  const lines = rest.map((line) => drawnLine(line, "p"));
  return html("section", { class: "summary" }, html("h2", {}, result?.text), ...lines, close);
}

/** @param {View} view */
export function panelParts({ display, download }) {
  const first = display.offers.find((it) => it.enabled && PROMINENT.includes(it.command));
  const words = display.note.length ? display.note : display.remark;
  const log = html(
    "ol",
    { reversed: true },
    ...display.log.toReversed().map((it) => drawnLine(it)),
  );
  return [
    html(
      "nav",
      { class: "commands", "aria-label": "Commands" },
      ...display.offers.map((it) => button(it, it === first)),
    ),
    words.length > 0 && html("section", { class: "note" }, ...words.map((it) => html("p", {}, it))),
    display.graph && drawnGraph(display.graph, display.number),
    display.insight && drawnInsight(display.insight),
    html("section", { class: "log", "aria-label": "Moves, the latest first", tabindex: 0 }, log),
    download &&
      html("a", { class: "download", href: download, download: true }, "Download the record"),
  ];
}
