// One game, review or viewing: sends input in order, and shows each answer at a followable pace.

import { askUntilAnswered, complain } from "./api.js";
import { announce, byId, fill, html, pause, warn } from "./dom.js";
import { keepingFocus, onKey } from "./keys.js";
import { carry } from "./motion.js";
import { drawnLine, drawnSummary, panelParts } from "./panel.js";
import { drawnTable } from "./table.js";

/** @import {Go, Input, Step, View, Wait} from "./types.js" */

// In milliseconds.
const [OWN_MOVE, RIVAL_MOVE, REST, RUNNING, POLL] = [220, 420, 260, 1100, 300];

export class Session {
  #table = html("section", { class: "table", "aria-label": "The table", tabindex: -1 });
  #panel = html("aside", { class: "panel" });
  /** @type {View | undefined} */
  #view;
  #queue = Promise.resolve();
  #waiting = 0;
  #hurried = false;
  #timer = 0;

  /**
   * @param {HTMLElement} root
   * @param {string} path
   */
  constructor(root, path) {
    this.root = root;
    this.path = path;
    root.className = "seated";
    fill(root, this.#table, this.#panel);
    root.addEventListener("click", (event) => this.#onClick(event));
    root.addEventListener("change", ({ target }) => {
      if (target instanceof HTMLInputElement) this.#send({ go_to: target.valueAsNumber });
    });
    addEventListener("keydown", (event) => onKey(event, root));
    // Another tab may have moved meanwhile.
    addEventListener("focus", () => this.#waiting || this.look());
  }

  look() {
    this.#send();
  }

  /** @param {MouseEvent} event */
  #onClick({ target, detail }) {
    this.#hurried = true;
    const button = /** @type {Element} */ (target).closest("button");
    if (!button || button.ariaDisabled === "true") return;
    const { choice, command } = button.dataset;
    // A double click's second half may fall on a card that has only just come to lie there.
    if (choice && detail < 2) this.#send({ choice: Number(choice) });
    if (command && (detail < 2 || !this.#view?.display.stamp)) this.#send({ command });
  }

  /** @param {Input} [input] It carries the stamp of what the person saw when they gave it. */
  #send(input) {
    const body = input && { stamp: this.#view?.display.stamp ?? "", ...input };
    clearTimeout(this.#timer);
    this.#waiting += 1;
    this.root.ariaBusy = "true";
    this.#queue = this.#queue
      .then(() => this.#exchange(body))
      .catch((error) => this.#onRefusal(error))
      .finally(() => {
        this.#waiting -= 1;
        if (this.#waiting) return;
        this.root.ariaBusy = "false";
        if (this.#view?.display.is_waiting) this.#timer = setTimeout(() => this.#send({}), RUNNING);
      });
  }

  /** @param {object} [body] */
  async #exchange(body) {
    /** @type {View | Go | Wait} */
    let answer = await askUntilAnswered(this.path, body);
    while ("doing" in answer) {
      const bar = html("progress", { value: answer.done, max: answer.total });
      fill(this.#table, html("label", { class: "felt waiting" }, answer.doing, bar));
      await pause(POLL);
      answer = await askUntilAnswered(this.path);
    }
    if ("go" in answer) {
      location.assign(answer.go);
      return;
    }
    if (!body && JSON.stringify(answer) === JSON.stringify({ ...this.#view, steps: [] })) return;
    this.#hurried = false;
    for (const step of answer.steps) await this.#showStep(step, answer);
    this.#show(answer);
  }

  /**
   * @param {Step} step
   * @param {View} view
   */
  async #showStep({ scene, news, lines }, { captions, display }) {
    announce(lines.map((line) => line.text));
    const [move] = news;
    if (!move || news.length > 1 || this.#hurried || this.#waiting > 1) return;
    this.#panel.querySelector(".note")?.remove();
    this.#panel.querySelector(".log ol")?.prepend(...lines.toReversed().map((it) => drawnLine(it)));
    const isOwn = move.seat === scene.seat && Boolean(display.stamp);
    const status = (isOwn ? this.#view?.display.status : lines[0]?.text) ?? "";
    const drawn = drawnTable({ ...scene, current_player: move.seat }, { status, captions, move });
    const redraw = () => keepingFocus(this.root, () => fill(this.#table, drawn));
    carry(this.#table, redraw, move, isOwn ? OWN_MOVE : RIVAL_MOVE);
    await pause(isOwn ? OWN_MOVE : RIVAL_MOVE + (display.stamp ? REST : 0));
  }

  /** @param {View} view */
  #show(view) {
    const { scene, status, choices, marks, summary, note, remark, trouble } = view.display;
    const table = drawnTable(scene, { status, choices, marks, captions: view.captions });
    keepingFocus(this.root, () => {
      fill(this.#table, table, summary.length > 0 && drawnSummary(summary));
      fill(this.#panel, ...panelParts(view));
    });
    this.#view = view;
    document.title = `${view.title} · Four of a Kind`;
    byId("title").textContent = view.title;
    warn(trouble);
    announce([...summary.map((line) => line.text), ...(note.length ? note : remark), status]);
  }

  /** @param {unknown} error */
  #onRefusal(error) {
    complain(error);
    if (!this.#view)
      fill(this.root, html("a", { class: "button primary home", href: "/" }, "To the lobby"));
  }
}
