// The first page: forms to play, watch or review, or a study's one form.

import { addressOf, ask, askUntilAnswered, explain, forgetPerson, OtherPerson } from "./api.js";
import { say } from "./banner.js";
import { drawCard } from "./cards.js";
import { byId, fill, html } from "./dom.js";
import { drawHistory } from "./history.js";

/** @import {Child} from "./dom.js" */
/** @import {Lobby, StudyForm} from "./types.js" */

const TABLE_SIZES = ["Alone", "2", "3", "4"];
const LADDER_ORDER = "from the easiest to the strongest";
const MOST_SENT = 300_000; // bytes of a file: enough for the server to see that it is too large
// In milliseconds. Bots play a whole game before it can be watched.
const [PATIENCE, PATIENCE_FOR_BOTS] = [20_000, 180_000];

/**
 * Send a form, and go where the answer says. Meanwhile no other can be sent.
 * @param {string} path
 * @param {object} body
 */
async function submit(path, body, patience = PATIENCE) {
  if (byId("main").getAttribute("aria-busy") === "true") return;
  showBusy(true);
  say("refusal", "");
  try {
    location.assign(addressOf((await ask(path, { body, patience })).go));
  } catch (error) {
    showBusy(false);
    explain(error);
    if (error instanceof OtherPerson) {
      forgetPerson();
      await showLobby(byId("main"));
    }
  }
}

/** @param {boolean} isBusy */
function showBusy(isBusy) {
  byId("main").setAttribute("aria-busy", String(isBusy));
  for (const button of byId("main").querySelectorAll("button, .button")) {
    button.setAttribute("aria-disabled", String(isBusy));
  }
}

/**
 * @param {(field: (name: string) => string) => void} onSubmit
 * @param {Child[]} children
 */
function drawForm(onSubmit, ...children) {
  const form = html("form", { class: "box" }, ...children);
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    onSubmit((name) => String(new FormData(form).get(name) ?? ""));
  });
  return form;
}

/**
 * @param {string} legend
 * @param {string} name
 * @param {string[]} labels
 * @param {number} chosen
 * @param {number} first The first label to show.
 */
function drawOptions(legend, name, labels, chosen, first = 0) {
  const radios = labels.map((label, value) => {
    const radio = html("input", { type: "radio", name, value, checked: value === chosen });
    return html("label", {}, radio, html("span", {}, label));
  });
  return html(
    "fieldset",
    {},
    html("legend", {}, legend),
    html("div", { class: "options" }, ...radios.slice(first)),
  );
}

/**
 * @param {string} label
 * @param {string} value
 * @param {boolean} required
 */
function drawNameField(label, value, required) {
  const rules = { maxlength: 40, autocomplete: "off", required };
  const placeholder = required ? undefined : "optional";
  const input = html("input", { name: "name", value, placeholder, ...rules });
  return html("label", { class: "field" }, label, input);
}

/** @param {Lobby} lobby */
function drawPlayForm({ opponents, ladder, chosen_opponent, chosen_players, name }) {
  const form = drawForm(
    (field) => {
      const [opponent, rivals] = [Number(field("opponent")), Number(field("rivals"))];
      submit("/start", { opponent, players: rivals + 1, name: field("name") });
    },
    html("h2", {}, "Play"),
    drawOptions(
      `Opponent, ${LADDER_ORDER}`,
      "opponent",
      opponents.slice(0, ladder),
      chosen_opponent,
    ),
    opponents.length > ladder &&
      drawOptions("Or one of the host's", "opponent", opponents, chosen_opponent, ladder),
    drawOptions("Players", "rivals", TABLE_SIZES, chosen_players - 1),
    drawNameField("Your name", name, false),
    html("button", { class: "primary large", id: "deal" }, "Deal"),
  );
  const offerOpponents = () => {
    const isAlone = new FormData(form).get("rivals") === "0";
    for (const group of form.querySelectorAll("fieldset:has([name=opponent])")) {
      group.toggleAttribute("disabled", isAlone);
    }
  };
  form.addEventListener("change", offerOpponents);
  offerOpponents();
  return form;
}

/** @param {Lobby} lobby */
function drawWatchForm({ opponents, ladder }) {
  const seats = [opponents.length - 1, ladder - 2, -1, -1].map((chosen, seat) => {
    const items = opponents.map((label, value) =>
      html("option", { value, selected: value === chosen }, label),
    );
    const groups = [
      html("optgroup", { label: `Ours, ${LADDER_ORDER}` }, ...items.slice(0, ladder)),
      items.length > ladder && html("optgroup", { label: "The host's" }, ...items.slice(ladder)),
    ];
    const nobody = seat > 0 && html("option", { value: "" }, "nobody");
    return html(
      "label",
      { class: "field" },
      `Seat ${seat + 1}`,
      html("select", { name: `seat${seat}` }, nobody, ...groups),
    );
  });
  return drawForm(
    (field) => {
      const chosen = seats.map((_, seat) => field(`seat${seat}`)).filter(Boolean);
      submit("/watch", { bots: chosen.map(Number) }, PATIENCE_FOR_BOTS);
    },
    html("h2", {}, "Watch bots"),
    html("p", {}, "All hands open, with each bot's mind beside the coach's."),
    html("div", { class: "pairs" }, ...seats),
    html("button", { id: "watch" }, "Watch"),
  );
}

function drawUpload() {
  const input = html("input", { type: "file", accept: ".json,application/json", class: "unseen" });
  input.addEventListener("change", () => {
    const [file] = input.files ?? [];
    if (file) submit("/upload", file.slice(0, MOST_SENT));
    input.value = "";
  });
  const chooser = html("label", { class: "button" }, input, "Choose a file");
  return html("section", { class: "box across" }, html("h2", {}, "Review a record"), chooser);
}

/**
 * @param {StudyForm} study
 * @param {string} known The name that this visitor has given, if any.
 */
function drawStudyForm({ invitation, action }, known) {
  const mayRename = (/** @type {string} */ name) =>
    !known ||
    name.trim() === known ||
    confirm(
      `The games of ${known} will be kept under ${name}. ` +
        'If you are somebody else, cancel this and press "Next person".',
    );
  const mayLeave = () =>
    !action || confirm(`${known} has not finished, and will not be able to go on afterwards.`);
  const nextPerson = html("button", { type: "button", id: "next-person" }, "Next person");
  nextPerson.addEventListener("click", () => mayLeave() && submit("/next-person", {}));
  return drawForm(
    (field) => mayRename(field("name")) && submit("/start", { name: field("name") }),
    html("h2", {}, "A study"),
    html("p", {}, invitation),
    action && drawNameField("Your name or code", known, true),
    action && html("button", { class: "primary large", id: "deal" }, action),
    (known || !action) && nextPerson,
  );
}

/** @param {HTMLElement} root */
export async function showLobby(root) {
  /** @type {Lobby} */
  const lobby = await askUntilAnswered("/lobby");
  const sevens = [..."CDSH"].map((suit) => drawCard({ code: `7${suit}`, name: "" }));
  const words = html("div", {}, html("h1", {}, "Four of a Kind"), html("p", {}, lobby.goal));
  const forms = lobby.study
    ? [drawStudyForm(lobby.study, lobby.name)]
    : [drawPlayForm(lobby), html("div", { class: "column" }, drawWatchForm(lobby), drawUpload())];
  root.className = `lobby ${lobby.study ? "study" : ""}`;
  fill(
    root,
    html("section", { class: "hero" }, words, html("div", { class: "spread" }, ...sevens)),
    ...forms,
    ...drawHistory(lobby),
  );
}
