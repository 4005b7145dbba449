// Sets out a system's reply, under every condition alike. The parser's tokens become elements and text nodes, so HTML
// in a reply stays text. A link or a picture becomes its words: nothing can be followed or loaded.

const parser = markdownit({ html: false }).disable(["code", "lheading", "reference", "autolink", "entity"]);
const LEG = /^• (.+? [ap]m): (.*)$/m; // a step of a trip: "• 8:05 am: Walk to ..."

export function element(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

export function replyNodes(text) {
  const reply = document.createDocumentFragment();
  const parts = text.split(LEG); // prose, time, step, prose, ...
  for (let index = 0; index < parts.length; index += 3) {
    const [prose, time, step] = parts.slice(index, index + 3);
    append(reply, parser.parse(prose, {}));
    if (time) reply.append(element("p", { className: "leg" }, inline("b", `${time} `), inline("span", step)));
  }
  return reply;
}

function inline(tag, text) {
  return append(element(tag, {}), parser.parseInline(text, {}));
}

function append(root, tokens) {
  const open = [root];
  for (const token of tokens.filter(({ hidden }) => !hidden)) {
    const parent = open.at(-1);
    if (token.nesting === 1) {
      open.push(opened(token, parent));
    } else if (token.nesting === -1) {
      const { address, textContent } = open.pop();
      if (address && address !== textContent) parent.after(` (${address})`);
    } else if (token.children) {
      append(parent, token.children);
    } else if (token.tag === "br") {
      parent.append("\n");
    } else {
      parent.append(token.tag ? element(token.tag, {}, token.content) : token.content);
    }
  }
  return root;
}

// Adds the element that a token opens to its parent, and returns it.
function opened(token, parent) {
  if (token.type === "link_open") return parent.appendChild(element("span", { address: token.attrGet("href") }));
  if (token.type === "heading_open") return parent.appendChild(element("p", { className: "heading" }));
  if (token.type === "table_open") {
    parent = parent.appendChild(element("div", { className: "scrolls", tabIndex: 0 })); // by the keyboard too
  }
  const node = element(token.tag, {});
  if (token.attrGet("start") !== null) node.start = token.attrGet("start");
  return parent.appendChild(node);
}
