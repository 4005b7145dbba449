// The worker's side of the protocol: join, connect, and send each message until it is answered.

import { attention } from "./attention.js";
import { offerHelp } from "./help.js";
import { refusePasting } from "./pasting.js";
import { replyRatings } from "./ratings.js";
import { forgetAll, keep, randomName, recall, whenForgottenElsewhere } from "./storage.js";
import { _ } from "./translation.js";
import { $, askAbout, draw, ignoreDoubleClicks, onSubmit, show, showError, showRefusal, stepOf } from "./view.js";
import { fitToViewport } from "./viewport.js";

const RETRY_MS = 3000;
const LONGEST_TURN_MS = 310_000; // of an outside bot
const FORMS = { say: "say-form", next: "stage-form", survey: "survey-form" };
const root = new URL("..", location.href);
const settings = JSON.parse($("page").dataset.settings);
const whoKey = `${location.pathname}:worker`;
const browserKey = `${location.pathname}:browser`;
// With no ID in the link, the browser remembers the one that was typed in or made up.
let worker = settings.worker || recall(whoKey) || (settings.worker ?? keep(whoKey, `guest-${randomName(4)}`));
const own = (name) => `${location.pathname}:${worker}:${name}`;

let socket = null;
let state = null;
let hasFound = true; // which button led to the question of options
// Kept until it is answered. The server knows it by its id, so sending it twice does no harm.
let unsent = recall(own("unsent"));
const surveyWhen = () => state.when ?? "task";
const signs = attention((message) => socket?.connected && socket.emit("here", message));
const ratings = replyRatings($("transcript"), { storageKey: () => own("taps"), currentState: () => state, currentSocket: () => socket });

function start() {
  const fromLink = new URLSearchParams(location.hash.slice(1)).get("resume");
  history.replaceState(history.state, "", location.pathname + location.search);
  if (fromLink) join({ secret: fromLink });
  else if (recall(own("consented"))) join();
  else welcome();
}

function welcome() {
  const refusal = settings.unavailable?.error === "busy" ? null : settings.unavailable; // that wait follows consent
  if (refusal) showRefusal(refusal, { isUnknown: !settings.worker });
  else show("welcome");
}

// The server has no place for this worker: what the browser remembers is from another study at the same address.
function startAfresh() {
  dropConsent();
  if (state) location.reload(); // the consent text that this page holds may be the other study's
  else welcome();
}

// A link's secret is kept only once it has worked, so a damaged link cannot replace a good secret.
// Only the consent form may take a new place: every other join is `returning`.
async function join({ secret, returning = true, isAsking = false } = {}) {
  const stored = recall(own("secret"));
  const known = returning ? (stored ?? settings.secret) : (settings.secret ?? stored);
  const ours = secret ?? known ?? keep(own("secret"), randomName(16));
  const browser = returning ? undefined : (recall(browserKey) ?? keep(browserKey, randomName(16)));
  let answer;
  try {
    const parameters = Object.fromEntries(new URLSearchParams(location.search));
    const response = await fetch(new URL(`api/batches/${settings.batch}/join`, root), {
      method: "POST",
      headers: { "Content-Type": "application/json" },
      body: JSON.stringify({ worker, secret: ours, browser, consent: true, returning, parameters }),
    });
    answer = await response.json();
  } catch {
    answer = { error: "unavailable" };
  }
  $("connection").hidden = answer.error !== "unavailable";
  if (["unavailable", "busy"].includes(answer.error)) setTimeout(join, RETRY_MS, { secret, returning, isAsking });
  if (answer.error === "unavailable") return;
  if (isAsking) showError("returning-form", answer.error === "not_joined" ? answer.message : "");
  if (isAsking && answer.error === "not_joined") return;
  if (answer.error === "not_joined") return startAfresh();
  const canRetry = Boolean(secret && recall(own("consented"))); // the link was damaged, but this browser is known
  if (answer.error) return showRefusal(answer, { canRetry, mayBeMistyped: !secret && settings.worker === "" });
  if (!settings.worker) keep(whoKey, worker);
  keep(own("secret"), ours);
  keep(own("consented"), true);
  $("resume-link").value = $("code-link").value = `${root}task/${settings.batch}?${new URLSearchParams({ worker })}#${new URLSearchParams({ resume: ours })}`;
  connect(answer.token);
}

function connect(token) {
  socket?.off().disconnect();
  socket = io({ path: `${root.pathname}socket.io`, auth: { token }, transports: ["websocket", "polling"], tryAllTransports: true, forceNew: true });
  socket.on("connect", () => {
    $("connection").hidden = true;
    transmit();
    ratings.resend();
  });
  socket.on("disconnect", () => {
    $("connection").hidden = false;
    if (!socket.active) setTimeout(join, RETRY_MS);
  });
  socket.on("connect_error", (error) => {
    if (socket.active) $("connection").hidden = false;
    else if (error.data?.error === "unavailable") setTimeout(join, RETRY_MS);
    else if (["too_many_tabs", "fault"].includes(error.data?.error)) showRefusal(error.data);
    else turnedAway(error.data ?? error);
  });
  socket.on("refused", turnedAway);
  socket.on("warning", signs.warn);
  socket.on("state", (latest) => {
    if (state && (latest.task !== state.task || latest.status !== "chatting")) clearMessage();
    state = latest;
    if (unsent && isTaken(unsent)) {
      unsent = keep(own("unsent"), null);
      clearErrors();
    }
    if (state.status === "done") keep(own("draft"), null);
    if (draw(state, unsent)) restoreDraft();
    ratings.draw();
  });
}

// Their place is gone, so a reload must not take another without their consent.
function dropConsent() {
  socket?.off().disconnect();
  for (const name of ["consented", "unsent", "draft", "taps"]) keep(own(name), null);
  unsent = null;
  $("connection").hidden = true;
}

function turnedAway(refusal) {
  dropConsent();
  showRefusal(refusal);
}

function send(event, fields) {
  if (unsent) {
    showError(FORMS[event], _("Please wait for the reply to your last message, then try again."));
    return false;
  }
  const data = { id: randomName(8), task: state.task, stage: state.stage, away: signs.takeAway(), ...fields };
  unsent = keep(own("unsent"), { event, data, after: state.transcript.length });
  clearErrors();
  draw(state, unsent);
  transmit();
  return true;
}

function transmit() {
  const message = unsent;
  if (!message || !socket.connected) return;
  socket.timeout(3 * RETRY_MS).emit(message.event, message.data, (failure, answer) => {
    if (unsent !== message) return;
    clearErrors();
    showError(FORMS[message.event], answer?.error ? answer.message : "");
    if (failure || answer.error === "unavailable") return setTimeout(transmit, failure ? 0 : RETRY_MS);
    unsent = keep(own("unsent"), null);
    const isSameChat = state?.status === "chatting" && state.task === message.data.task;
    if (answer.error && message.event === "say" && isSameChat) $("text").value ||= message.data.text;
    if (answer.error === "stale") join(); // the visit may have been ended from outside the server
    else if (state) draw(state, unsent);
  });
}

// The new state comes ahead of a message's answer, and the worker may act on it at once.
function isTaken({ event, data, after }) {
  if (event === "say") return state.task === data.task && state.transcript[after]?.text === data.text;
  if (state.task !== data.task || state.stage !== data.stage) return true;
  if (event === "next") return state.status !== "chatting";
  return state.status !== "survey" || surveyWhen() !== data.when;
}

function clearErrors() {
  for (const form of Object.values(FORMS)) showError(form, "");
}

// Where the chat leaves several options open, the worker first says which one they take.
function endStage(found, option) {
  const mustAsk = option === undefined && state.options.length && !state.broken_down;
  hasFound = found;
  askAbout(mustAsk ? state.options : []);
  if (!mustAsk) send("next", { found, option, answer: entries($(FORMS.next)) });
}

function clearMessage() {
  $("text").value = "";
  signs.forgetPasted();
}

// Half-typed messages and answers survive a reload too.
const stepForm = () => $(state.status === "survey" ? FORMS.survey : FORMS.next);
const entries = (form) => Object.fromEntries(new FormData(form));

function saveDraft() {
  if (state) keep(own("draft"), { step: stepOf(state), text: $("text").value, fields: entries(stepForm()) });
}

function restoreDraft() {
  const draft = recall(own("draft"));
  if (draft?.step !== stepOf(state)) return;
  $("text").value = draft.text;
  for (const field of stepForm().querySelectorAll("[name]")) {
    if (!Object.hasOwn(draft.fields, field.name)) continue;
    if (field.type === "radio") field.checked = field.value === draft.fields[field.name];
    else field.value = draft.fields[field.name];
  }
}

onSubmit("consent-form", () => {
  worker = $("worker-id")?.value.trim() ?? worker;
  join({ returning: false });
});
if ($("returning-form")) {
  onSubmit("returning-form", () => {
    worker = $("returning-id").value.trim();
    join({ isAsking: true });
  });
}
onSubmit(FORMS.say, () => {
  const text = $("text").value.trim();
  if (!text) showError(FORMS.say, _("Please type a message first."));
  else if (send("say", { text, pasted: signs.pasted(), answer: entries($(FORMS.next)) })) clearMessage();
  saveDraft();
  $("text").focus();
});
onSubmit(FORMS.next, () => endStage(true));
onSubmit("option-form", () => endStage(hasFound, Number(entries($("option-form")).option)));
$("option-back").addEventListener("click", () => askAbout([]));
onSubmit(FORMS.survey, () => send("survey", { when: surveyWhen(), answers: entries($(FORMS.survey)) }));
$("give-up").addEventListener("click", () => endStage(false));
$("next-person")?.addEventListener("click", () => {
  socket.off().disconnect();
  // Their secrets for other batches go too, since the same ID would open those.
  const isTheirs = (key) => key.toLowerCase().includes(`:${worker.toLowerCase()}:`) || (key.endsWith(":worker") && recall(key) === worker);
  forgetAll((key) => key.startsWith(root.pathname) && isTheirs(key));
  location.reload();
});
whenForgottenElsewhere(() => own("secret"), () => state && location.reload());
$("code-link").addEventListener("focus", (event) => event.target.select());
$("retry").addEventListener("click", () => location.reload());
$("copy").addEventListener("click", async () => {
  getSelection().selectAllChildren($("code"));
  // The clipboard API is missing on plain HTTP.
  const copied = await (navigator.clipboard?.writeText(state.code).then(() => true, () => false) ?? document.execCommand("copy"));
  $("copy").textContent = copied ? _("Copied") : _("Selected: now copy it");
});
$("page").addEventListener("input", saveDraft);
if (!settings.allowPasting) refusePasting(Object.values(FORMS));
addEventListener("hashchange", start);
offerHelp((event, fields) => {
  // A withdrawal waits for a turn that is under way, so that the turn is paid for.
  const waitsForTurn = event === "withdraw" && unsent && socket.connected;
  return socket.timeout(waitsForTurn ? LONGEST_TURN_MS : 3 * RETRY_MS).emitWithAck(event, fields);
});
ignoreDoubleClicks();
fitToViewport();
start();
