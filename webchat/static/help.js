// The Help dialog. Its messages bypass the chat's queue, so that they get through when a turn is stuck.

import { randomName } from "./storage.js";
import { _ } from "./translation.js";
import { $, onSubmit, showError } from "./view.js";

const NO_ANSWER = { error: "offline", message: _("We could not reach the server. Please try again in a moment.") };

export function offerHelp(call) {
  let id = randomName(8); // kept until it is answered, so that trying again cannot send a report twice

  async function send(form, event, fields) {
    const answer = await call(event, { id: `${event}-${id}`, ...fields }).catch(() => NO_ANSWER);
    showError(form, answer.error ? answer.message : "");
    if (!answer.error) id = randomName(8);
    return !answer.error;
  }

  $("open-help").addEventListener("click", () => {
    $("problem-sent").textContent = "";
    $("help").prepend($("warning")); // the dialog would cover it, and disable its button
    $("help").append($("credits")); // a phone has no room for them beside the chat
    $("help").showModal();
  });
  $("help").addEventListener("close", () => {
    if ($("help").open) return;
    $("connection").after($("warning"));
    $("page").after($("credits"));
  });
  $("resume-link").addEventListener("focus", (event) => event.target.select());
  onSubmit("problem-form", async () => {
    $("problem-sent").textContent = "";
    if (!$("problem").value.trim()) return showError("problem-form", _("Please describe the problem first."));
    if (!(await send("problem-form", "problem", { text: $("problem").value }))) return;
    $("problem").value = "";
    $("problem-sent").textContent = _("Thank you. Your report was sent.");
  });
  onSubmit("withdraw-form", async () => {
    if (!confirm(_("Withdraw from this study? This cannot be undone."))) return;
    if (await send("withdraw-form", "withdraw", { erase: $("erase").checked })) $("help").close();
  });
}
