import { ask, complain } from "./api.js";
import { byId, fill, html } from "./dom.js";
import { showLobby } from "./lobby.js";
import { Session } from "./session.js";

const rules = /** @type {HTMLDialogElement} */ (byId("rules"));

async function showRules() {
  /** @type {string[]} */
  const sentences = await ask("/rules");
  fill(byId("rule-list"), ...sentences.map((sentence) => html("li", {}, sentence)));
  rules.showModal();
}

byId("show-rules").addEventListener("click", () => showRules().catch(complain));
byId("hide-rules").addEventListener("click", () => rules.close());

// The back button may bring the page back as it was left.
addEventListener("pageshow", (event) => event.persisted && location.reload());

if (location.pathname === "/") {
  showLobby(byId("main")).catch(complain);
} else {
  new Session(byId("main"), location.pathname).look();
}
