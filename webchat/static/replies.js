// Sets out the system's replies in a transcript or an audit as the worker saw them.

import { replyNodes } from "./markdown.js";

for (const reply of document.querySelectorAll(".said .system")) reply.replaceChildren(replyNodes(reply.textContent));
