// Draws a survey's questions, and the chats that a preference chooses between.

import { element, replyNodes } from "./markdown.js";
import { _ } from "./translation.js";

const POINT = /^\s*([-+−]?\d{1,2})(?:[^\p{L}\d]+(\p{L}\D*?)\)?)?$/u; // "7" or "0 - not at all", but not "18-24"
const FEWEST_POINTS = 5;
const MOST_ANCHORS = 3;

export function questionNode({ name, label, choices, choice_labels: labels = choices }, maxLength) {
  if (!choices.length) {
    return element("label", { className: "field", dir: "auto" }, label, element("textarea", { name, rows: 2, maxLength }));
  }
  const shown = (value) => labels[choices.indexOf(value)];
  const option = (value, text = shown(value)) =>
    element("label", {}, element("input", { type: "radio", name, value, required: true, ariaLabel: shown(value) }), text);
  const points = pointsOf(choices);
  const others = choices.slice(points.length);
  const parts = points.length ? scaleNodes(points, option) : [];
  // Many choices in wrapped rows would hide their order.
  const className = others.length >= FEWEST_POINTS ? "choices listed" : "choices";
  if (others.length) parts.push(element("div", { className }, ...others.map((value) => option(value))));
  return element("fieldset", {}, element("legend", { dir: "auto" }, label), ...parts);
}

export function chatNode(transcript, index) {
  const lines = transcript.map(({ speaker, text }) =>
    element("div", { className: speaker, dir: "auto" }, speaker === "system" ? replyNodes(text) : text),
  );
  const opening = element("span", { className: "muted", dir: "auto" }, transcript[1]?.text ?? "");
  const summary = element("summary", {}, element("b", {}, _("Chat %(number)s", { number: index + 1 })), " ", opening);
  return element("details", {}, summary, element("div", { className: "lines" }, ...lines));
}

// The numbered choices that open a question, if they make a scale.
export function pointsOf(choices) {
  const matches = choices.map((choice) => choice.match(POINT));
  const points = matches.slice(0, [...matches, null].indexOf(null));
  const isScale = points.length >= FEWEST_POINTS && points.filter((point) => point[2]).length <= MOST_ANCHORS;
  return isScale ? points.map(([value, number, anchor]) => ({ value, number, anchor })) : [];
}

// A scale keeps to one row, with its words underneath.
function scaleNodes(points, option) {
  return [element("div", { className: "scale" }, ...points.map(({ value, number }) => option(value, number))), anchorsNode(points)];
}

export function anchorsNode(points) {
  const anchors = points.filter(({ anchor }) => anchor).map(({ number, anchor }) => element("span", {}, `${number} = ${anchor}`));
  return element("p", { className: "hint anchors" }, ...anchors);
}
