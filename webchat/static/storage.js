// What has to outlive a reload. A browser that forbids storage still works until the page is closed.

const memory = new Map();

export function recall(key) {
  try {
    return memory.get(key) ?? JSON.parse(localStorage.getItem(`crowdstage:${key}`));
  } catch {
    return null;
  }
}

export function keep(key, value) {
  memory.set(key, value);
  try {
    if (value === null) localStorage.removeItem(`crowdstage:${key}`);
    else localStorage.setItem(`crowdstage:${key}`, JSON.stringify(value));
  } catch {
    // `memory` has it
  }
  return value;
}

export function randomName(bytes) {
  const values = crypto.getRandomValues(new Uint8Array(bytes));
  return Array.from(values, (value) => value.toString(16).padStart(2, "0")).join("");
}
