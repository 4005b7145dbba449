// Whether the worker is still there, how long the tab was hidden, and what was pasted.

import { element } from "./markdown.js";
import { _, gettext } from "./translation.js";
import { $ } from "./view.js";

const QUIET_MS = 20_000; // typing is a sign of life, but one is enough for a while
const WARNING_MS = 3500; // the server repeats a warning each second for as long as it stands
const MOST_PASTES = 20;
const FAIR_TO_COPY = 5; // words of a scenario, such as an address
const UNSPACED_WORD = /[\u0e00-\u109f\u1780-\u17ff\u2e80-\u9fff]{1,3}/g; // in Thai, Chinese or Japanese, as the server counts

export function attention(sayHere) {
  let hiddenSince = null;
  let away = 0;
  let pasted = [];
  let lastSign = Date.now();
  let warningTimer;

  function takeAway() {
    const seconds = away / 1000;
    away = 0;
    return seconds;
  }

  function showLife() {
    lastSign = Date.now();
    $("warning").hidden = true;
    sayHere({ away: takeAway() });
  }

  function warn({ seconds }) {
    const time = `${Math.floor(seconds / 60)}:${String(seconds % 60).padStart(2, "0")}`;
    $("time-left").replaceChildren(...gettext("Your session ends in %(time)s.", { time: element("span", { id: "seconds-left" }, time) }));
    $("warning").hidden = false;
    clearTimeout(warningTimer);
    warningTimer = setTimeout(() => ($("warning").hidden = true), WARNING_MS);
  }

  document.addEventListener("visibilitychange", () => {
    if (hiddenSince && !$("open-help").hidden) away += Date.now() - hiddenSince;
    hiddenSince = document.hidden ? Date.now() : null;
  });
  document.addEventListener("input", () => {
    if (!$("warning").hidden || Date.now() - lastSign > QUIET_MS) showLife();
  });
  $("still-here").addEventListener("click", showLife);
  $("text").addEventListener("paste", ({ clipboardData }) => {
    const text = [...clipboardData.getData("text")].slice(0, $("text").maxLength).join("");
    pasted = [...pasted, text].slice(-MOST_PASTES);
  });

  const refuseToCopyProse = (event) => {
    const selection = getSelection();
    const isScenario = $("scenario").textContent && selection.containsNode($("scenario"), true);
    if (!isScenario || `${selection}`.replace(UNSPACED_WORD, " $& ").trim().split(/\s+/).length <= FAIR_TO_COPY) return;
    event.preventDefault();
    $("stage-form").querySelector(".error").textContent = _("Please say it in your own words. You may copy a name or a number.");
  };
  for (const way of ["copy", "dragstart"]) document.addEventListener(way, refuseToCopyProse);
  return { takeAway, warn, pasted: () => pasted, forgetPasted: () => (pasted = []) };
}
