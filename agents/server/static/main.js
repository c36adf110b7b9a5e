import { ask, explain, ROOT } from "./api.js";
import { byId, fill, html } from "./dom.js";
import { showLobby } from "./lobby.js";
import { Session } from "./session.js";

const rules = /** @type {HTMLDialogElement} */ (byId("rules"));

async function showRules() {
  /** @type {string[]} */
  const sentences = await ask("/rules");
  fill(byId("rule-list"), ...sentences.map((sentence) => html("li", {}, sentence)));
  if (!rules.open) rules.showModal();
  byId("rule-list").parentElement?.scrollTo(0, 0);
}

byId("show-rules").addEventListener("click", () => showRules().catch(explain));
byId("hide-rules").addEventListener("click", () => rules.close());

// The back button may bring the page back as it was left.
addEventListener("pageshow", (event) => event.persisted && location.reload());

const path = location.pathname.slice(ROOT.pathname.length - 1);
if (path === "/") {
  showLobby(byId("main")).catch(explain);
} else {
  byId("to-lobby").hidden = false;
  new Session(byId("main"), path).open();
}
