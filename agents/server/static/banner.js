// The one place where the page says that something is amiss.

import { byId } from "./dom.js";

const NOTICE_MILLISECONDS = 6000;

/** What stands in the banner, by what it is about. */
const messages = { connection: "", save: "", refusal: "", notice: "" };
let noticeTimer = 0;

/**
 * Say something until it is taken back with an empty message.
 * @param {keyof typeof messages} topic
 * @param {string} message
 */
export function say(topic, message) {
  messages[topic] = message;
  const [banner, text] = [byId("alert"), Object.values(messages).filter(Boolean).join(" ")];
  if (banner.textContent !== text) banner.textContent = text;
  banner.classList.toggle("mild", text === messages.notice);
}

/** @param {string} message Something that is true only for a moment. */
export function notify(message) {
  clearTimeout(noticeTimer);
  say("notice", message);
  noticeTimer = setTimeout(() => say("notice", ""), NOTICE_MILLISECONDS);
}
