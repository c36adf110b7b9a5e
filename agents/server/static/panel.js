// What stands beside the table: buttons, the coach's words, a bot's mind and the log.

import { addressOf } from "./api.js";
import { fill, html } from "./dom.js";
import { Timeline } from "./timeline.js";

/** @import {Display, Insight, Line, Offer, PageState} from "./types.js" */

/** @type {Record<string, string>} */
const KEY_SIGNS = { Left: "←", Right: "→", Escape: "Esc" };
// These end a game or leave it. They get a row of their own, where no tap on Skip can land.
const CLOSING = ["tie", "review", "again"];

/** Buttons and the slider last from one drawing to the next, so that no click on them is lost. */
export class Panel {
  #commands = html("div", { class: "row" });
  #closing = html("div", { class: "row" });
  #score = html("p", { class: "score" });
  #words = html("div", { class: "words" });
  #log = html("ol", { reversed: true });
  #download = html("a", { class: "download" }, "Download the record");
  /** @type {Map<string, HTMLElement>} */
  #buttons = new Map();
  #timeline;

  /** @param {(moves: number) => void} onJump */
  constructor(onJump) {
    this.#timeline = new Timeline(onJump);
    const logLabel = { class: "log", "aria-label": "Moves, the latest first", tabindex: 0 };
    this.element = html(
      "aside",
      { class: "panel", hidden: true },
      html("nav", { class: "commands", "aria-label": "Commands" }, this.#commands, this.#closing),
      this.#timeline.element,
      html(
        "div",
        { class: "texts" },
        this.#words,
        html("section", logLabel, this.#log),
        this.#download,
      ),
    );
  }

  /** @param {PageState} page */
  show({ display, download, is_game }) {
    const { offers, note, remark, tip, insight } = display;
    const hasEnded = is_game && display.is_over;
    const buttons = (/** @type {boolean} */ closing) =>
      offers.filter((it) => CLOSING.includes(it.command) === closing).map((it) => this.#button(it));
    this.#score.textContent = remark.join(" ");
    arrange(this.#commands, [...(hasEnded ? [this.#score] : []), ...buttons(false)]);
    arrange(this.#closing, buttons(true));
    this.#timeline.show(display);

    const sentences = note.length || hasEnded ? note : remark;
    const paragraphs = sentences.map((sentence) => html("p", {}, sentence));
    fill(
      this.#words,
      sentences.length > 0 && html("section", { class: "note" }, ...paragraphs),
      tip && html("p", { class: "tip" }, tip),
      insight && drawInsight(insight),
    );
    fill(this.#log, ...display.log.toReversed().map(drawLogLine));
    this.#download.hidden = !download;
    this.#download.href = addressOf(download ?? "/");
    this.#words.parentElement?.scrollTo(0, 0);
    this.element.hidden = false;
  }

  /** @param {Line[]} lines Those of a move that is being shown. */
  showStep(lines) {
    for (const outdated of this.#words.querySelectorAll(".note, .tip")) outdated.remove();
    this.#log.prepend(...lines.toReversed().map(drawLogLine));
  }

  /** @param {Offer} offer */
  #button({ command, label, key, primary, help }) {
    const sign = html("kbd", { "aria-hidden": "true" }, KEY_SIGNS[key] ?? key);
    const attributes = { type: "button", "data-key": key, "data-name": key };
    const button = this.#buttons.get(key) ?? html("button", attributes);
    this.#buttons.set(key, button);
    if (button.firstChild?.textContent !== label) fill(button, label, sign);
    button.dataset.command = command;
    button.title = help;
    button.classList.toggle("primary", primary);
    return button;
  }
}

/**
 * Give a row these children, and leave it alone if it has them.
 * @param {HTMLElement} row
 * @param {HTMLElement[]} children
 */
function arrange(row, children) {
  for (const child of [...row.children]) {
    if (!children.includes(/** @type {HTMLElement} */ (child))) child.remove();
  }
  for (const [at, child] of children.entries()) {
    if (row.children[at] !== child) row.insertBefore(child, row.children[at] ?? null);
  }
}

/** @param {Insight} insight */
function drawInsight({ title, headings, moves, value, legend }) {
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

/** @param {Line} line */
function drawLogLine({ text, tone }) {
  return html("li", { "data-tone": tone }, text);
}

/** @param {Line} line One that is about a move leads to it. */
function drawSummaryLine({ text, tone, go_to }) {
  if (go_to === null) return html("p", { "data-tone": tone }, text);
  const attributes = { "data-tone": tone, "data-go-to": go_to, "data-name": `move ${go_to}` };
  return html("button", { type: "button", ...attributes }, text);
}

/** @param {Display} display */
export function drawSummary({ summary: [result, ...rest], offers }) {
  const key = offers.find((it) => it.command === "summary")?.key;
  const attributes = { type: "button", class: "primary", "data-key": key, "data-name": "close" };
  const text = html("div", { tabindex: 0 }, ...rest.map(drawSummaryLine));
  const more = html("p", { class: "more", "aria-hidden": "true" }, "more below ↓");
  const showMore = () => {
    more.classList.toggle("due", text.scrollHeight - text.scrollTop - text.clientHeight > 20);
  };
  text.addEventListener("scroll", showMore);
  new ResizeObserver(showMore).observe(text);
  return html(
    "section",
    { class: "summary" },
    html("h2", {}, result?.text),
    text,
    more,
    html("button", attributes, "See the moves"),
  );
}
