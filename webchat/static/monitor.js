// Keeps the monitor's panels live. The server renders and escapes them, as it does the first page.

const status = document.getElementById("live");
const socket = io("/admin", { path: new URL("socket.io", location.href).pathname, transports: ["websocket", "polling"], tryAllTransports: true });

function showStatus(text) {
  status.textContent = text;
  status.classList.toggle("warm", text !== "Live");
}

socket.on("connect", () => showStatus("Live"));
socket.on("disconnect", () => showStatus("Reconnecting"));
socket.on("connect_error", () => showStatus(socket.active ? "Reconnecting" : "Signed out: open the server's new link"));

// Only the panels that changed are replaced, and the keyboard keeps its place in those.
socket.on("panels", (html) => {
  const controls = (panel) => [...panel.querySelectorAll("a, button")];
  for (const panel of new DOMParser().parseFromString(html, "text/html").querySelectorAll("body > [id]")) {
    const old = document.getElementById(panel.id);
    if (old.isEqualNode(panel)) continue;
    const focused = controls(old).indexOf(document.activeElement);
    old.replaceWith(panel);
    controls(panel)[focused]?.focus({ preventScroll: true });
  }
});

document.addEventListener("submit", (event) => {
  const isClosing = event.submitter.formAction.endsWith("/closed");
  if (isClosing && !confirm("Close this batch? Those under way can finish. On Prolific, this ends the study.")) event.preventDefault();
});
