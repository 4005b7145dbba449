// Draws the server's state. Text only ever enters the page as text.

import { element, replyNodes } from "./markdown.js";
import { chatNode, questionNode } from "./questions.js";
import { ratingNode } from "./ratings.js";
import { _, gettext } from "./translation.js";
import { followNewest } from "./viewport.js";

export const $ = (id) => document.getElementById(id);
export const stepOf = (state) => `${state.when ?? state.status} ${state.task} ${state.stage}`;

const NO_WORK = _("You have done no work, so you can simply give the job back on the site that sent you here.");
const UNKNOWN_WORKER = _(
  "If you have not begun, you can simply give the job back. If you have, your work is safe: for your code, use the " +
    "browser that you worked in, open your resume link, or ask the researcher.",
);
// Translators: leave “it didn't tell me” in English, since the judge reads it.
const TYPE_THE_ANSWERS = _("Ask the assistant, then type its answers here, or “it didn't tell me”.");
const BROKEN_DOWN = _("The assistant is not working. You can try again, or end this task now and be paid for it in full.");
const WITHDRAWING = {
  untyped: _("You have not typed anything, so you give up your place, and there is no code or pay."),
  working: _("You get a code, and keep the pay for what you have done. You cannot start again."),
  done: _("Your part has ended. You can still have what you typed erased, and you keep your code and your pay."),
};
const SURVEYS = {
  before: [_("Before you begin"), _("A few questions first"), _("Continue")],
  task: [_("Task complete"), _("How was that conversation?")],
  end: [_("Nearly done"), _("The last questions"), _("Get my code")],
};
const REFUSALS = {
  full: [_("This study is full"), NO_WORK],
  closed: [_("This study is not open"), NO_WORK],
  busy: [_("Please wait a moment"), _("This page will go on by itself as soon as there is room.")],
  wrong_secret: [_("You began somewhere else"), _("Your work and your pay are safe.")],
  taken_part: [_("You are already in this study"), ""],
  released: [_("Your place was released"), _("If there is still room, you can start again.")],
};

const showNewest = followNewest($("transcript"));
let drawnStep = null;

export function show(screen) {
  if (!$(screen).hidden) return;
  for (const section of $("page").querySelectorAll(":scope > section")) section.hidden = section.id !== screen;
  document.body.dataset.screen = screen;
  $(screen).querySelector("h2").focus();
}

// `isUnknown`: the page cannot tell who this is, so they may well have done work.
export function showRefusal({ error, message }, { isUnknown = false, canRetry = false, mayBeMistyped = false } = {}) {
  const [title, hint] = REFUSALS[error] ?? [_("We can't continue just now"), ""];
  $("blocked-title").textContent = title;
  $("blocked-message").textContent = message;
  $("blocked-hint").textContent = isUnknown && hint === NO_WORK ? UNKNOWN_WORKER : hint;
  const isAboutTheId = ["wrong_secret", "taken_part"].includes(error);
  $("retry").hidden = isAboutTheId && !canRetry && !mayBeMistyped;
  $("retry").textContent = isAboutTheId && mayBeMistyped ? _("That is not my ID") : _("Try again");
  $("no-place")?.toggleAttribute("hidden", error === "wrong_secret"); // it would give up the work that they did
  $("returning-form")?.toggleAttribute("hidden", !isUnknown);
  $("open-help").hidden = true;
  $("help").close();
  drawnStep = null;
  show("blocked");
}

export function showError(form, message) {
  $(form).querySelector(".error").textContent = message;
}

export function onSubmit(form, action) {
  $(form).addEventListener("submit", (event) => {
    event.preventDefault();
    action();
  });
}

// The second click would repeat the action, or press whichever button has taken the first one's place.
export function ignoreDoubleClicks() {
  function ignore(event) {
    if (event.detail < 2 || !event.target.closest(".button")) return;
    event.preventDefault();
    event.stopPropagation();
  }
  document.addEventListener("click", ignore, { capture: true });
}

// Returns whether this is a new step, whose fields are blank.
export function draw(state, unsent) {
  const step = stepOf(state);
  const isNew = step !== drawnStep;
  drawnStep = step;
  show(state.status);
  $("open-help").hidden = false;
  $("task-count").hidden = state.tasks === 1 || state.status === "done" || Boolean(state.when);
  $("task-count").textContent = _("Task %(number)s of %(total)s", { number: state.task, total: state.tasks });
  drawWithdrawal(state);

  if (state.status === "chatting") {
    if (isNew) drawCard(state);
    drawActions(state, unsent);
    drawTranscript(state, unsent);
    if (isNew) $(matchMedia("(pointer: coarse)").matches ? "card-title" : "text").focus();
  } else if (state.status === "survey" && isNew) {
    drawSurvey(state);
  } else if (state.status === "done") {
    $("code").textContent = state.code;
    $("done-notice").textContent = state.notice;
    $("return").hidden = !state.return_url;
    if (state.return_url) $("return").href = state.return_url;
    $("copy").classList.toggle("quiet", Boolean(state.return_url));
  }
  return isNew;
}

function drawWithdrawal({ status, task, transcript }) {
  const hasTyped = task > 1 || transcript.length > 1;
  $("withdraw-hint").textContent = WITHDRAWING[status === "done" ? "done" : hasTyped ? "working" : "untyped"];
  $("erase").required = status === "done";
}

function drawCard({ card, stage, stages }) {
  [...$("steps").children].forEach((item, index) => {
    item.hidden = index >= stages;
    item.className = index + 1 < stage ? "passed" : "";
    item.ariaCurrent = index + 1 === stage ? "step" : null;
  });
  $("card-title").textContent = card.title;
  $("clock").replaceChildren(...gettext("It is %(time)s", { time: element("b", { id: "now" }, card.now) }));
  $("clock").hidden = !card.now;
  $("steps").hidden = stages === 1 && Boolean(card.scenario);
  $("scenario").textContent = card.scenario ?? "";
  $("scenario").scrollTop = 0;
  $("found").textContent = card.scenario ? _("I'm done") : _("I have it");
  $("facts").replaceChildren(
    ...card.facts.map(({ slot, label, text }) =>
      element("div", { className: slot }, element("dt", {}, label), " ", element("dd", {}, text)),
    ),
  );
  $("answers").replaceChildren(
    ...card.ask.map(({ slot, label }) => {
      const input = element("input", { name: slot, maxLength: 200, autocomplete: "off", required: true });
      return element("label", { className: "field" }, label, input);
    }),
  );
}

// Shows the question of which option stands, in place of the stage's buttons. With no options, it hides it.
export function askAbout(options) {
  const choice = (text, value) => element("label", {}, element("input", { type: "radio", name: "option", value, required: true }), text);
  $("options").replaceChildren(...options.map((text, index) => choice(text, index + 1)), choice(_("None of these"), 0));
  $("option-form").hidden = !options.length;
  $("stage-form").toggleAttribute("hidden", options.length > 0);
  if (options.length) $("options").querySelector("input").focus();
}

function drawActions(state, unsent) {
  if (unsent || $("option-form").about !== `${stepOf(state)} ${state.turns}`) askAbout([]); // the chat has moved on
  $("option-form").about = `${stepOf(state)} ${state.turns}`;
  $("found").disabled = !state.can_finish || Boolean(unsent);
  $("give-up").disabled = !state.can_give_up || Boolean(unsent);
  const asking = state.can_finish
    ? TYPE_THE_ANSWERS
    : _("Ask the assistant now, even if it has told you already. “I have it” works once you have sent a message.");
  const task = state.card.ask.length
    ? asking
    : state.card.scenario
      ? _("Use your own words, and press “I'm done” when it is settled.")
      : _("Press “I have it” once the assistant's answer matches the card.");
  $("stage-hint").textContent = state.broken_down ? BROKEN_DOWN : task;
  $("give-up-hint").textContent = state.can_give_up ? "" : _("You can give up after three messages.");
  $("card").classList.toggle("under-way", state.turns > 0 || unsent?.event === "say");
  $("card").classList.toggle("broken-down", state.broken_down);
  $("give-up").textContent = state.broken_down ? _("End task") : _("Give up");
  $("give-up").classList.toggle("quiet", !state.broken_down);
  $("found").classList.toggle("quiet", state.broken_down);
}

function drawTranscript(state, unsent) {
  const starts = state.turns ? state.stage_starts : [...state.stage_starts, state.transcript.length];
  const lines = [...state.transcript, null].flatMap((line, index) => {
    const isNewest = index === state.transcript.length;
    const marker = index > 1 && starts.includes(index) ? [["marker", (isNewest && state.notice) || _("Next step")]] : [];
    const rating = state.turn_question && index > 0 && line?.speaker === "system" ? [["rating", index / 2]] : [];
    return isNewest ? marker : [...marker, [line.speaker, line.text], ...rating];
  });
  if (unsent?.event === "say" && unsent.after === state.transcript.length) lines.push(["user", unsent.data.text]);

  // Lines that are already right stay, so that a screen reader announces only the new ones.
  const log = $("transcript");
  lines.forEach(([className, text], index) => {
    const old = log.children[index];
    if (old?.className === className && old.source === text) return;
    const line =
      className === "rating"
        ? ratingNode(state.turn_question, text)
        : element("div", { className, dir: "auto" }, className === "system" ? replyNodes(text) : text);
    line.source = text;
    if (old) old.replaceWith(line);
    else log.append(line);
  });
  while (log.children.length > lines.length) log.lastChild.remove();
  log.classList.toggle("waiting", unsent?.event === "say");
  $("typing").textContent = unsent?.event === "say" ? _("The assistant is typing.") : "";
  showNewest();
}

function drawSurvey({ when = "task", notice, task, tasks, questions, chats = [] }) {
  const [eyebrow, title, button] = SURVEYS[when];
  const isLast = task === tasks && !JSON.parse($("page").dataset.settings).hasLastQuestions;
  $("comment").value = ""; // not the form's reset(), which a question named "reset" would hide
  showError("survey-form", "");
  $("survey-eyebrow").textContent = eyebrow;
  $("survey-title").textContent = title;
  $("survey-notice").textContent = notice;
  $("survey-done").textContent = button ?? (task < tasks ? _("Go to the next task") : isLast ? _("Get my code") : _("Go to the last questions"));
  $("comment").parentNode.hidden = $("comment").disabled = when !== "task";
  $("chats").replaceChildren(...chats.map(chatNode));
  $("questions").replaceChildren(...questions.map((question) => questionNode(question, $("comment").maxLength)));
  $("survey-title").focus(); // one survey may follow another
  scrollTo(0, 0);
}
