// Draws what a session has to show, and the moves that lead to it at a followable pace.

import { ROOT } from "./api.js";
import { say } from "./banner.js";
import { announce, byId, fill, html } from "./dom.js";
import { keepingFocus } from "./input.js";
import { carry } from "./motion.js";
import { drawSummary, Panel } from "./panel.js";
import { drawTable } from "./table.js";

/** @import {Press} from "./input.js" */
/** @import {PageState, Step, Wait} from "./types.js" */

// In milliseconds.
const [OWN_MOVE, RIVAL_MOVE, REST] = [220, 420, 260];

export class Stage {
  #table = html("section", { class: "table", "aria-label": "The table", tabindex: -1 });
  #status = "";
  #isHurried = false;
  #endPause = () => {};
  #root;
  #panel;

  /**
   * @param {HTMLElement} root
   * @param {(moves: number) => void} onJump
   */
  constructor(root, onJump) {
    this.#root = root;
    this.#panel = new Panel(onJump);
    root.className = "seated";
    fill(root, this.#table, this.#panel.element);
  }

  /**
   * Light just those controls that would do something.
   * @param {string} state
   * @param {(press: Press) => boolean} accepts
   */
  light(state, accepts) {
    this.#root.dataset.state = state;
    this.#root.setAttribute("aria-busy", String(state !== "ready" && state !== "closed"));
    for (const control of this.#root.querySelectorAll("[data-key], [data-go-to]")) {
      const { key } = /** @type {HTMLElement} */ (control).dataset;
      control.setAttribute("aria-disabled", String(!accepts(key ? { key } : { goTo: 0 })));
    }
  }

  /** Skip the moves that are still to be shown. */
  hurry() {
    this.#isHurried = true;
    this.#endPause();
  }

  /**
   * @param {PageState} page
   * @param {() => boolean} isMoreToCome
   */
  async show(page, isMoreToCome) {
    this.#isHurried = isMoreToCome();
    for (const step of page.steps) {
      announce(step.lines.map((line) => line.text));
      if (step.news.length === 1 && !this.#isHurried) await this.#showStep(step, page);
    }
    const { scene, status, choices, marks, summary, note, remark, tip, news } = page.display;
    const { captions } = page;
    const table = drawTable(scene, { status, choices, marks, captions, taken: news.at(-1)?.cards });
    keepingFocus(this.#root, () => {
      fill(this.#table, table, summary.length > 0 && drawSummary(page.display));
      this.#panel.show(page);
    });
    this.#status = status;
    document.title = `${page.title} · Four of a Kind`;
    byId("title").textContent = page.title;
    say("save", page.display.trouble);
    announce([...summary.map((line) => line.text), ...(note.length ? note : remark), status, tip]);
  }

  /** @param {Wait} progress */
  showProgress({ doing, done, total }) {
    const bar = html("progress", { value: done, max: total });
    fill(this.#table, html("label", { class: "felt waiting" }, doing, bar));
  }

  /** @param {string} message Why there is nothing to show. */
  showRefusal(message) {
    const lobby = html("a", { class: "button primary", href: ROOT.href }, "To the lobby");
    const again = html("a", { class: "button", href: location.href }, "Try again");
    this.#root.className = "message";
    fill(this.#root, html("p", { role: "alert" }, message), html("nav", {}, lobby, again));
  }

  /**
   * @param {Step} step
   * @param {PageState} page
   */
  async #showStep({ scene, news: [move], lines }, { captions, is_game }) {
    if (!move) return;
    this.#panel.showStep(lines);
    const isOwn = is_game && move.seat === scene.seat;
    const status = (isOwn ? this.#status : lines[0]?.text) ?? "";
    const table = drawTable({ ...scene, current_player: move.seat }, { status, captions, move });
    const redraw = () => keepingFocus(this.#root, () => fill(this.#table, table));
    carry(this.#table, redraw, move, isOwn ? OWN_MOVE : RIVAL_MOVE);
    await new Promise((resolve) => {
      this.#endPause = () => resolve(undefined);
      setTimeout(resolve, isOwn ? OWN_MOVE : RIVAL_MOVE + (is_game ? REST : 0));
    });
  }
}
