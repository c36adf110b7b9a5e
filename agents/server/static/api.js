// Requests to the server. Each ends in our answer, a Refusal or a NoAnswer.

import { say } from "./banner.js";
import { pause } from "./dom.js";

// In milliseconds.
const [SLOW, PATIENCE, RETRY] = [2000, 10_000, 1500];
const WAITING = "Waiting for the server…";

/** The lobby's address. A proxy may have put it under any path. */
export const ROOT = new URL("../", import.meta.url);

/** The server has said no, and why. */
export class Refusal extends Error {}

/** The page was drawn for somebody else than whoever is at this browser now. */
export class OtherPerson extends Refusal {}

const PERSON = "x-fourkind-person";
/** @type {Record<string, string>} For whom this page was drawn, once an answer has said. */
let drawnFor = {};

/** Be about to draw the page afresh. */
export function forgetPerson() {
  drawnFor = {};
}

/** Nothing came back, or something that is not our server's, such as a proxy's error page. */
export class NoAnswer extends Error {}

/** @param {string} path One that the server gave, such as /games/1. */
export function addressOf(path) {
  return new URL(`.${path}`, ROOT).href;
}

/**
 * @param {string} path
 * @param {{body?: object, patience?: number, onSlow?: () => void}} options A body makes it a POST.
 * @returns {Promise<any>}
 */
export async function ask(path, { body, patience = PATIENCE, onSlow } = {}) {
  const timer = setTimeout(() => {
    say("connection", WAITING);
    onSlow?.();
  }, SLOW);
  const content = body instanceof Blob ? body : JSON.stringify(body);
  const post = body ? { method: "POST", body: content } : {};
  const response = await fetch(addressOf(`/api${path}`), {
    ...post,
    headers: drawnFor,
    signal: AbortSignal.timeout(patience),
  }).catch(() => undefined);
  const isOurs = response?.headers.has("x-fourkind");
  const answer = isOurs && (await response?.json().catch(() => undefined));
  clearTimeout(timer);
  if (!answer) {
    const code = response && !response.ok ? ` (error ${response.status})` : "";
    throw new NoAnswer(`The server does not answer${code}.`);
  }
  say("connection", "");
  if (response?.status === 412) throw new OtherPerson(answer.error);
  if (!response?.ok) throw new Refusal(answer.error);
  const person = response.headers.get(PERSON);
  if (person && !(PERSON in drawnFor)) drawnFor = { [PERSON]: person };
  return answer;
}

/**
 * Look at an address, for as long as it takes to get through. This never sends any input.
 * @param {string} path
 * @param {() => void} [onLost]
 */
export async function askUntilAnswered(path, onLost) {
  for (;;) {
    try {
      return await ask(path);
    } catch (error) {
      if (!(error instanceof NoAnswer)) throw error;
      say("connection", "The connection is lost. Your games are safe. Trying again…");
      onLost?.();
      await pause(RETRY);
    }
  }
}

/** @param {unknown} error Why a request that is not tried again has failed. */
export function explain(error) {
  if (error instanceof Refusal) say("refusal", error.message);
  else if (error instanceof NoAnswer) say("connection", `${error.message} Please try again.`);
  else throw error;
}
