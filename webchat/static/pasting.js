// Keeps pasted and dropped text out of messages and answers, in a study that asks for that.

import { _ } from "./translation.js";
import { $, showError } from "./view.js";

export function refusePasting(forms) {
  for (const form of forms) {
    const refuse = (event) => {
      event.preventDefault();
      event.stopPropagation(); // or it would be reported as pasted
      showError(form, _("Pasting is turned off in this study. Please type it yourself."));
    };
    for (const way of ["paste", "drop"]) $(form).addEventListener(way, refuse, { capture: true });
  }
}
