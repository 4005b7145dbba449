// The optional tap on each reply. Taps bypass the chat's queue, and each is kept until the server has it.

import { element } from "./markdown.js";
import { anchorsNode, pointsOf } from "./questions.js";
import { keep, randomName, recall } from "./storage.js";

const RETRY_MS = 3000;

export function ratingNode({ label, choices }, turn) {
  const points = pointsOf(choices);
  const button = (value, text = value) => element("button", { type: "button", value, ariaLabel: value }, text);
  const others = choices.slice(points.length).map((value) => button(value));
  const parts = [...points.map(({ value, number }) => button(value, number)), anchorsNode(points), ...others];
  const node = element("div", { className: "rating", role: "group", ariaLabel: label, ariaLive: "off" }, element("span", {}, label), ...parts);
  node.dataset.turn = turn;
  return node;
}

// `storageKey`, `currentState` and `currentSocket` are functions, since each can change.
export function replyRatings(transcript, { storageKey, currentState, currentSocket }) {
  const unsent = () => recall(storageKey()) ?? [];
  const without = ({ task, turn }) => unsent().filter((tap) => tap.task !== task || tap.turn !== turn);
  const isUnsent = ({ id }) => unsent().some((tap) => tap.id === id);

  function draw() {
    const { task, ratings = [] } = currentState();
    for (const tap of unsent()) if (tap.task === task) ratings[tap.turn - 1] = tap.choice;
    for (const button of transcript.querySelectorAll(".rating button")) {
      button.ariaPressed = button.value === ratings[button.parentNode.dataset.turn - 1];
    }
  }

  function transmit(tap) {
    if (!isUnsent(tap) || !currentSocket().connected) return;
    currentSocket().timeout(3 * RETRY_MS).emit("rate", tap, (failure, answer) => {
      if (failure || ["unavailable", "too_fast"].includes(answer.error)) setTimeout(transmit, RETRY_MS, tap);
      else if (isUnsent(tap)) keep(storageKey(), without(tap));
    });
  }

  transcript.addEventListener("click", ({ target }) => {
    if (!target.matches(".rating button")) return;
    const choice = target.ariaPressed === "true" ? null : target.value;
    const tap = { id: randomName(8), task: currentState().task, turn: Number(target.parentNode.dataset.turn), choice };
    keep(storageKey(), [...without(tap), tap]);
    draw();
    transmit(tap);
  });
  return { draw, resend: () => unsent().forEach(transmit) };
}
