import { pause, warn } from "./dom.js";

const RETRY_MILLISECONDS = 1500;
const LOST = "The connection is lost. Your game is safe. Trying again…";

/** The server has said no, and why. */
export class Refusal extends Error {}

/**
 * @param {string} path
 * @param {object | Blob} [body] With one, it is a POST.
 * @returns {Promise<any>}
 */
export async function ask(path, body) {
  const content = body instanceof Blob ? body : JSON.stringify(body);
  const response = await fetch(`/api${path}`, body ? { method: "POST", body: content } : {});
  const answer = await response.json();
  if (!response.ok) throw new Refusal(answer.error);
  return answer;
}

/**
 * After a lost connection it only looks, since the server knows whether the input arrived.
 * @param {string} path
 * @param {object} [body]
 */
export async function askUntilAnswered(path, body) {
  for (let sent = body; ; sent = undefined) {
    try {
      const answer = await ask(path, sent);
      warn("");
      return answer;
    } catch (error) {
      if (error instanceof Refusal) throw error;
      warn(LOST);
      await pause(RETRY_MILLISECONDS);
    }
  }
}

/** @param {unknown} error */
export function complain(error) {
  if (!(error instanceof Refusal || error instanceof TypeError)) throw error;
  warn(error instanceof Refusal ? error.message : "The server cannot be reached.");
}
