// What the parts of the page share. Users' text is only ever set as textContent.

const $ = (id) => document.getElementById(id);
const view = { groups: [], listed: [], group: null, items: [], candidates: [], at: 0, picked: new Set() };
const current = () => view.items[view.at];

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

const button = (textContent, onclick, more = {}) => element("button", { textContent, onclick, type: "button", ...more });
const plural = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
const percent = (share) => (share === null || share === undefined ? "" : `${Math.round(100 * share)}%`);
const nameOf = (group) => group.form || suggested(group, "word") || (suggested(group, "form") || suggested(group, "gloss")).replace(/.$/u, "$&?");
const titleOf = (group) => `${group.number} ${nameOf(group)}`.trim();

function notify(text, lines = []) {
  $("notice").hidden = false;
  $("message").replaceChildren(text, ...lines.map((each) => element("div", { textContent: each })));
}
