// The page's messages in the study's language. The server sends them with the page, from the one catalogue.

const translations = new Map(Object.entries(JSON.parse(document.getElementById("page").dataset.translations)));

export function _(message, values) {
  return gettext(message, values).join("");
}

// Gives the message in parts, for `replaceChildren`, so that a value can be an element.
export function gettext(message, values = {}) {
  const parts = (translations.get(message) ?? message).split(/%\((\w+)\)s/); // text, name, text, ...
  return parts.map((part, index) => (index % 2 ? values[part] : part.replaceAll("%%", "%")));
}
