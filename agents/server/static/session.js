// The state machine behind a game, a review or a viewing. It has one rule: a press is carried out
// on the position that the player saw, or it is visibly refused. What is lit is what it would take.
//
//   ready ── a press ──► sending ── the answer ──► showing ── the last move is shown ──► ready
//                           ├── slow ──► waiting ── the answer ──► showing
//                           ├── no answer ──► offline ── a look gets through ──► showing
//                           └── refused, and a look too ──► closed
//
// A position is `settling`, and takes no move, until there has been time to see it: after another
// tab has brought it about, and after the last of any presses that were refused or hurried it on.
// While sending or showing, two kinds of press wait for their turn: commands that make no move,
// and a number typed right behind a draw or a pick-up. Anything unforeseen empties that queue.

import { addressOf, ask, askUntilAnswered, NoAnswer, Refusal } from "./api.js";
import { notify, say } from "./banner.js";
import { pause } from "./dom.js";
import { listen } from "./input.js";
import { Stage } from "./stage.js";

/** @import {Press} from "./input.js" */
/** @import {Answer, PageState} from "./types.js" */
/** @typedef {"ready" | "sending" | "showing" | "waiting" | "offline" | "settling" | "closed"} State */

// In milliseconds.
const [REPLAY_PACE, POLL, TIME_TO_SEE] = [1100, 300, 600];
const MAY_WAIT = ["undo", "hint", "cards", "back", "next", "play", "pause", "mistake", "summary"];
// Why a press is refused: in each state, and after each mishap.
const NOT_USED = {
  ready: "That cannot be done now.",
  sending: "That came too soon, and was not used.",
  showing: "That came too soon, and was not used.",
  waiting: "That was not used: the last move has not been answered yet.",
  offline: "That was not used.",
  settling: "That came too soon, and was not used.",
  double: "The second half of a double click was not used.",
  missed: "That click was not used: the table changed under it.",
  jumped: "That was not used: this page was out of date.",
  lost: "Your last press was not used.",
  dropped: "What you pressed after that was not used.",
};

export class Session {
  /** @type {State} */
  #state = "waiting";
  /** @type {PageState | undefined} The latest from the server. */
  #page;
  /** @type {Press[]} */
  #queue = [];
  #isTaking = false; // whether the last press that was accepted is a draw or a pick-up
  /** @type {number | undefined} When the player first saw this position, if that is known. */
  #shownAt;
  #unseenUntil = 0; // by performance.now()
  #timer = 0; // for the end of settling, or a replay's next move
  #path;
  #stage;

  /**
   * @param {HTMLElement} root
   * @param {string} path
   */
  constructor(root, path) {
    this.#path = path;
    this.#stage = new Stage(root, (goTo) => this.#onPress({ goTo }));
    listen(root, {
      onPress: (press) => this.#onPress(press),
      onMiss: (why) => {
        if (this.#state === "settling") this.#hurry();
        notify(NOT_USED[why]);
      },
      onImpatience: () => {
        if (this.#state === "settling") notify(NOT_USED.settling);
        this.#hurry();
      },
    });
    addEventListener("focus", () => this.#catchUp());
  }

  open() {
    this.#enter("waiting");
    this.#exchange();
  }

  /** @param {State} state */
  #enter(state) {
    this.#state = state;
    clearTimeout(this.#timer);
    this.#stage.light(state, (press) => this.#accepts(press));
  }

  /** @param {Press} press */
  #meaningOf({ key }) {
    const { choices = [], offers = [] } = this.#page?.display ?? {};
    const index = choices.findIndex((it) => it.key === key);
    return { index, choice: choices[index], offer: offers.find((it) => it.key === key) };
  }

  /** @param {Press} press Whether it would be carried out, now or in its turn. */
  #accepts(press) {
    const { choice, offer } = this.#meaningOf(press);
    const isJump = press.goTo !== undefined;
    if (this.#state === "ready") return isJump || Boolean(choice ?? offer?.enabled);
    if (this.#state === "settling") {
      return isJump || Boolean(offer?.enabled && MAY_WAIT.includes(offer.command));
    }
    if (this.#state !== "sending" && this.#state !== "showing") return false;
    if (!offer) return isJump || Boolean(press.isTyped && this.#isTaking && isNumber(press));
    return MAY_WAIT.includes(offer.command) && Boolean(offer.enabled || press.isTyped);
  }

  /** @param {Press} press */
  #onPress(press) {
    const { choice, offer } = this.#meaningOf(press);
    const isOurs = choice || offer || isNumber(press) || press.key === "D" || !press.isTyped;
    if (!isOurs || this.#state === "closed") return;
    const isAccepted = this.#accepts(press);
    if (isAccepted && !offer) this.#stage.hurry();
    else this.#hurry();
    if (press.isHeld && this.#state !== "ready") return;
    if (!isAccepted) {
      notify(NOT_USED[this.#state]);
      return;
    }
    notify("");
    if (this.#state === "ready" || this.#state === "settling") {
      this.#send(press);
    } else {
      this.#isTaking = false;
      this.#queue.push(press);
    }
  }

  /** Skip what is still to be shown. Whoever presses now may well press again without looking. */
  #hurry() {
    if (this.#state === "ready") return;
    this.#stage.hurry();
    if (this.#page?.display.choices.length || this.#page?.is_game) {
      this.#unseenUntil = performance.now() + TIME_TO_SEE;
    }
  }

  /** @param {Press} press */
  #send(press) {
    const { index, choice, offer } = this.#meaningOf(press);
    const seconds = this.#shownAt && Math.max(0, Date.now() - this.#shownAt) / 1000;
    const input = choice
      ? { choice: index, seconds }
      : { command: offer?.command, go_to: press.goTo };
    this.#isTaking = Boolean(choice && choice.kind !== "discard") && this.#queue.length === 0;
    say("refusal", "");
    this.#enter("sending");
    this.#exchange({ stamp: this.#page?.display.stamp, ...input });
  }

  /** @param {object} [body] Without one, it only looks. */
  async #exchange(body) {
    const wasThinking = Boolean(this.#page?.is_thinking);
    try {
      let answer = body ? await this.#post(body) : await this.#look();
      if (body && "doing" in answer) this.#dropQueue(NOT_USED.jumped);
      while ("doing" in answer) {
        this.#enter("waiting");
        this.#stage.showProgress(answer);
        await pause(POLL);
        answer = await this.#look();
      }
      if ("go" in answer) location.assign(addressOf(answer.go));
      else
        await this.#show(
          answer,
          answer.is_new || wasThinking || Boolean(body && !answer.was_stale),
        );
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      say("refusal", "");
      this.#stage.showRefusal(error.message);
      this.#enter("closed");
    }
  }

  /**
   * Send input once. If that fails it only looks, since the server knows what arrived.
   * @param {object} body
   * @returns {Promise<Answer>}
   */
  async #post(body) {
    try {
      return await ask(this.#path, { body, onSlow: () => this.#enter("waiting") });
    } catch (error) {
      if (!(error instanceof Refusal || error instanceof NoAnswer)) throw error;
      this.#enter(error instanceof Refusal ? "waiting" : "offline");
      if (error instanceof Refusal) say("refusal", error.message);
      else say("connection", `${error.message} Trying again…`);
      const answer = await this.#look();
      const hasArrived = !("display" in answer) || !this.#isOnShow(answer);
      if (!hasArrived) this.#dropQueue(NOT_USED.lost);
      else if (this.#queue.length) this.#dropQueue(NOT_USED.dropped);
      return answer;
    }
  }

  /** @returns {Promise<Answer>} */
  #look() {
    return askUntilAnswered(this.#path, () => this.#enter("offline"));
  }

  /**
   * @param {PageState} page
   * @param {boolean} isFirstSight Whether a new position in it cannot have been seen elsewhere.
   */
  async #show(page, isFirstSight) {
    const hasMoved = page.display.stamp !== this.#page?.display.stamp;
    const hasJumped = Boolean(this.#page) && hasMoved && !isFirstSight;
    if (page.was_stale) this.#dropQueue(NOT_USED.jumped);
    if (!page.steps.length) this.#isTaking = false;
    this.#page = page;
    this.#enter("showing");
    await this.#stage.show(page, () => this.#queue.length > 0);
    if (hasMoved) this.#shownAt = isFirstSight ? Date.now() : undefined;
    if (hasJumped) this.#unseenUntil = performance.now() + TIME_TO_SEE;
    if (page.is_thinking) {
      this.#enter("waiting");
      this.#exchange();
      return;
    }
    this.#enter("ready");

    const next = this.#queue.shift();
    if (next && this.#accepts(next)) {
      this.#send(next);
      return;
    }
    if (next) this.#dropQueue(NOT_USED.ready);
    this.#settle();
  }

  #settle() {
    const left = this.#unseenUntil - performance.now();
    this.#enter(left > 0 ? "settling" : "ready");
    if (left > 0) this.#timer = setTimeout(() => this.#settle(), left);
    else if (this.#page?.display.is_waiting) {
      this.#timer = setTimeout(() => this.#send({}), REPLAY_PACE);
    }
  }

  /** Another tab may have moved meanwhile. A press that comes first wins, and is told if it has. */
  async #catchUp() {
    const before = this.#page;
    if (this.#state !== "ready") return;
    /** @type {Answer | undefined} */
    const answer = await ask(this.#path).catch(() => say("connection", ""));
    if (this.#state !== "ready" || this.#page !== before || !answer || !("display" in answer)) {
      return;
    }
    if (answer.display.stamp !== before?.display.stamp) {
      notify("This has moved on in another tab.");
      await this.#show(answer, false);
    }
  }

  /** @param {PageState} page */
  #isOnShow({ display }) {
    const gist = (/** @type {PageState["display"] | undefined} */ it) =>
      JSON.stringify([it?.stamp, it?.note, it?.offers, it?.summary]);
    return gist(display) === gist(this.#page?.display);
  }

  /** @param {string} reason */
  #dropQueue(reason) {
    this.#queue = [];
    this.#isTaking = false;
    notify(reason);
  }
}

/** @param {Press} press */
function isNumber({ key }) {
  return /^[1-9]$/.test(key ?? "");
}
