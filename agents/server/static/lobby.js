import { ask, askUntilAnswered, complain } from "./api.js";
import { cardFace } from "./cards.js";
import { fill, html } from "./dom.js";
import { drawnHistory } from "./history.js";

/** @import {Child} from "./dom.js" */
/** @import {Lobby} from "./types.js" */

const SEATS = ["Alone", "2", "3", "4"];

/**
 * @param {string} path
 * @param {object} body
 */
function goBy(path, body) {
  ask(path, body).then((answer) => location.assign(answer.go), complain);
}

/**
 * @param {(field: (name: string) => string) => void} submit
 * @param {Child[]} children
 */
function form(submit, ...children) {
  const made = html("form", { class: "box" }, ...children);
  made.addEventListener("submit", (event) => {
    event.preventDefault();
    submit((name) => String(new FormData(made).get(name) ?? ""));
  });
  return made;
}

/**
 * @param {string} legend
 * @param {string} name
 * @param {string[]} labels
 * @param {number} chosen
 */
function options(legend, name, labels, chosen) {
  const radios = labels.map((label, value) => {
    const radio = html("input", { type: "radio", name, value, checked: value === chosen });
    return html("label", {}, radio, html("span", {}, label));
  });
  return html(
    "fieldset",
    {},
    html("legend", {}, legend),
    html("div", { class: "options" }, ...radios),
  );
}

/**
 * @param {string} label
 * @param {Lobby} lobby
 */
function nameField(label, { name, study }) {
  const rules = study ? { required: true, readonly: Boolean(name) } : { placeholder: "optional" };
  const input = html("input", {
    name: "name",
    value: name,
    maxlength: 40,
    autocomplete: "off",
    ...rules,
  });
  return html("label", { class: "field" }, label, input);
}

/** @param {Lobby} lobby */
function newGame(lobby) {
  const hasOwnBots = lobby.opponents.length > lobby.levels;
  return form(
    (field) => {
      const [opponent, rivals] = [Number(field("opponent")), Number(field("rivals"))];
      goBy("/start", { opponent, players: rivals + 1, name: field("name") });
    },
    html("h2", {}, "Play"),
    options("Opponent", "opponent", lobby.opponents, hasOwnBots ? lobby.levels : 1),
    options("Players", "rivals", SEATS, 1),
    nameField("Your name", lobby),
    html("button", { class: "primary large", id: "deal" }, "Deal"),
  );
}

/** @param {Lobby} lobby */
function watching({ opponents, levels }) {
  const seats = [opponents.length - 1, levels - 1, -1, -1].map((chosen, seat) => {
    const items = opponents.map((label, value) =>
      html("option", { value, selected: value === chosen }, label),
    );
    const nobody = seat > 0 && html("option", { value: "" }, "nobody");
    return html(
      "label",
      { class: "field" },
      `Seat ${seat + 1}`,
      html("select", { name: `seat${seat}` }, nobody, ...items),
    );
  });
  return form(
    (field) =>
      goBy("/watch", {
        bots: seats
          .map((_, n) => field(`seat${n}`))
          .filter(Boolean)
          .map(Number),
      }),
    html("h2", {}, "Watch bots"),
    html("p", {}, "All hands open, with each bot's mind beside the coach's."),
    html("div", { class: "pairs" }, ...seats),
    html("button", { id: "watch" }, "Watch"),
  );
}

function opening() {
  const input = html("input", { type: "file", accept: ".json,application/json", class: "unseen" });
  input.addEventListener("change", () => {
    const [file] = input.files ?? [];
    if (file) goBy("/upload", file);
    input.value = "";
  });
  const chooser = html("label", { class: "button" }, input, "Choose a file");
  return html("section", { class: "box across" }, html("h2", {}, "Review a record"), chooser);
}

/** @param {Lobby} lobby */
function study(lobby) {
  const { invitation = "", action = "" } = lobby.study ?? {};
  return form(
    (field) => goBy("/start", { name: field("name") }),
    html("h2", {}, "A study"),
    html("p", {}, invitation),
    action && nameField("Your name or code", lobby),
    action && html("button", { class: "primary large", id: "deal" }, action),
  );
}

/** @param {HTMLElement} root */
export async function showLobby(root) {
  /** @type {Lobby} */
  const lobby = await askUntilAnswered("/lobby");
  const sevens = [..."CDSH"].map((suit) => cardFace({ code: `7${suit}`, name: "" }));
  const words = html("div", {}, html("h1", {}, "Four of a Kind"), html("p", {}, lobby.goal));
  const others = html("div", { class: "column" }, watching(lobby), opening());
  root.className = `lobby ${lobby.study ? "study" : ""}`;
  fill(
    root,
    html("section", { class: "hero" }, words, html("div", { class: "spread" }, ...sevens)),
    ...(lobby.study ? [study(lobby)] : [newGame(lobby), others]),
    ...drawnHistory(lobby),
  );
}
