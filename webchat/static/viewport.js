// Keeps the chat within the part of the screen that a keyboard leaves. Android shrinks the page for its keyboard, as
// base.html asks. iOS does not: it shrinks only the visual viewport, and slides that down the page.

const SHARE_LEFT_BY_A_KEYBOARD = 0.75; // at most; a browser's own bars take less than that
const LITTLE_ROOM = { portrait: 400, landscape: 220 }; // pixels
const SLACK = 4; // pixels

export function fitToViewport() {
  const tallest = new Map(); // by width, since a phone can be turned

  function fit() {
    const { height, offsetTop, scale } = visualViewport;
    const [room, width] = [height * scale, document.documentElement.clientWidth]; // pinching to zoom changes neither
    tallest.set(width, Math.max(room, tallest.get(width) ?? 0));
    const little = LITTLE_ROOM[width < 540 ? "portrait" : "landscape"];
    const isShort = room < Math.max(little, SHARE_LEFT_BY_A_KEYBOARD * tallest.get(width));
    const isTyping = document.activeElement.matches("#text, #answers input");
    document.body.classList.toggle("keyboard-up", isShort && isTyping);
    document.body.style.setProperty("--visible-height", `${room}px`);
    document.body.style.setProperty("--visible-top", `${scale > 1.01 ? 0 : offsetTop}px`);
  }

  for (const event of ["resize", "scroll"]) visualViewport.addEventListener(event, fit);
  document.addEventListener("focusin", fit);
  document.addEventListener("focusout", ({ relatedTarget }) => relatedTarget || fit());
  // The cursor stays where it is, so the keyboard stays up and nothing moves from under the finger.
  document.addEventListener("mousedown", (event) => event.target.closest("#chatting button") && event.preventDefault());
  fit();
}

// Returns a function that scrolls to the newest line. That line stays in view as the room changes, unless the worker
// has scrolled away from it.
export function followNewest(transcript) {
  let isFollowing = true;

  // A long offer is shown from its first line, which says what the assistant heard.
  function newest() {
    const last = [...transcript.children].findLast((line) => line.className !== "rating");
    const end = transcript.scrollHeight - transcript.clientHeight;
    return last?.className === "system" ? Math.max(0, Math.min(last.offsetTop - 8, end)) : end;
  }

  function follow() {
    transcript.scrollTop = newest();
    isFollowing = true;
  }

  let height = 0; // a change of size scrolls too, and that is not the worker's doing
  transcript.addEventListener("scroll", () => {
    if (transcript.clientHeight === height) isFollowing = Math.abs(transcript.scrollTop - newest()) < SLACK;
  });
  new ResizeObserver(() => {
    height = transcript.clientHeight;
    if (isFollowing) follow();
  }).observe(transcript);
  return follow;
}
