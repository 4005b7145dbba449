// What has to outlive a reload. Where the browser forbids storage, this tab's entry in its history holds it.

const PREFIX = "crowdstage:";
const memory = new Map(history.state?.kept);

export function recall(key) {
  try {
    return memory.get(key) ?? JSON.parse(localStorage.getItem(PREFIX + key));
  } catch {
    return null;
  }
}

export function keep(key, value) {
  memory.set(key, value);
  try {
    if (value === null) localStorage.removeItem(PREFIX + key);
    else localStorage.setItem(PREFIX + key, JSON.stringify(value));
  } catch {
    keepInHistory();
  }
  return value;
}

export function forgetAll(isTheirs) {
  for (const key of [...memory.keys(), ...storedKeys()].filter(isTheirs)) keep(key, null);
}

export function whenForgottenElsewhere(key, action) {
  addEventListener("storage", (event) => event.key === PREFIX + key() && event.newValue === null && action());
}

export function randomName(bytes) {
  const values = crypto.getRandomValues(new Uint8Array(bytes));
  return Array.from(values, (value) => value.toString(16).padStart(2, "0")).join("");
}

function storedKeys() {
  try {
    return Object.keys(localStorage).flatMap((key) => (key.startsWith(PREFIX) ? [key.slice(PREFIX.length)] : []));
  } catch {
    return [];
  }
}

function keepInHistory() {
  try {
    history.replaceState({ kept: [...memory] }, "");
  } catch {
    // Safari limits how often; the next call writes everything again
  }
}
