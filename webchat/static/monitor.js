// Keeps the monitor's panels live. The server renders and escapes them, as it does the first page.

const status = document.getElementById("live");
const socket = io("/admin", { path: new URL("socket.io", location.href).pathname, transports: ["websocket", "polling"], tryAllTransports: true });

function showStatus(text) {
  status.textContent = text;
  status.classList.toggle("warm", text !== "Live");
}

socket.on("connect", () => showStatus("Live"));
socket.on("disconnect", (reason) => {
  showStatus("Reconnecting");
  if (reason === "io server disconnect") setTimeout(() => socket.connect(), 1000); // once a sign-out has cleared its cookie
});
socket.on("connect_error", () => showStatus(socket.active ? "Reconnecting" : "Signed out: open the server's new link"));

// Panels are updated in place, so a click under way, the focus and the scrolling all survive.
socket.on("panels", (html) => Idiomorph.morph(document.getElementById("panels"), html, { morphStyle: "innerHTML" }));

document.addEventListener("submit", (event) => {
  const isClosing = event.submitter.formAction.endsWith("/closed");
  if (isClosing && !confirm("Close this batch? Those under way can finish. On Prolific, this ends the study.")) event.preventDefault();
});
