// Keeps the tour up to date. The server renders the whole page, and it is updated in place.

const MILLISECONDS_BETWEEN_UPDATES = 700;

async function update() {
  const response = await fetch(".").catch(() => null);
  document.getElementById("stopped").hidden = Boolean(response?.ok);
  if (response?.ok) {
    const page = new DOMParser().parseFromString(await response.text(), "text/html");
    Idiomorph.morph(document.getElementById("tour"), page.getElementById("tour"));
  }
}

function keepUpdating() {
  setTimeout(() => update().finally(keepUpdating), MILLISECONDS_BETWEEN_UPDATES);
}

keepUpdating();
