// The list of clusters, the chosen one, and the keys. Users' text is only ever set as textContent.

const ROWS_AT_ONCE = 3000;
const CARDS_AT_ONCE = 30;
const COLUMNS = {
  "#": (c) => c.number,
  name: (c) => c.label || c.word,
  size: (c) => c.size,
  speakers: (c) => c.speakers,
  seconds: (c) => c.seconds,
  sure: (c) => c.confidence,
  ...(DATA.gold && { purity: (c) => c.purity ?? -1 }),
};
const $ = (id) => document.getElementById(id);
const view = { sort: "#", rising: true, listed: [], cluster: null, members: [], at: 0 };

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

const plural = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
const percent = (share) => (share === null ? "" : `${Math.round(100 * share)}%`);

function rowOf(cluster) {
  cluster.row ??= element("div", { role: "option", onclick: () => choose(cluster) });
  const cells = [cluster.number, COLUMNS.name(cluster), cluster.size, cluster.speakers, cluster.seconds.toFixed(2), cluster.confidence.toFixed(2), percent(cluster.purity)];
  cluster.row.replaceChildren(...cells.map((cell) => element("span", { textContent: cell })));
  const silent = DATA.chunks.length && !cluster.members.some((f) => f.place);
  cluster.row.className = `row${cluster.label ? " named" : ""}${silent ? " silent" : ""}`;
  return cluster.row;
}

function passes(cluster, term) {
  const [, column, sign, number] = term.match(/^(size|speakers|seconds|sure|purity)([<>=])([\d.]+)$/) ?? [];
  if (column) {
    const value = column === "purity" ? 100 * cluster.purity : COLUMNS[column](cluster);
    return Math.sign(value - number) === "<=>".indexOf(sign) - 1;
  }
  if (/^#\d+$/.test(term)) return term === `#${cluster.number}`;
  cluster.text ??= cluster.members.map((f) => `${f.recording} ${f.speaker} ${f.transcript ?? ""}`).join(" ");
  return `${cluster.label} ${cluster.word} ${cluster.text}`.normalize().toLowerCase().includes(term);
}

// A very long list grows as it is scrolled.
function extendList(count = $("list").childElementCount + ROWS_AT_ONCE) {
  $("list").append(...view.listed.slice($("list").childElementCount, count).map((c) => c.row ?? rowOf(c)));
}

function list() {
  const terms = $("filter").value.normalize().toLowerCase().split(/\s+/).filter(Boolean);
  const key = COLUMNS[view.sort];
  const order = view.sort === "name" ? (a, b) => !a - !b || a.localeCompare(b) : (a, b) => a - b;
  view.listed = clusters.filter((cluster) => terms.every((term) => passes(cluster, term)));
  view.listed.sort((a, b) => order(key(a), key(b)) * (view.rising ? 1 : -1));
  $("list").replaceChildren();
  extendList();
  $("columns").replaceChildren(...Object.keys(COLUMNS).map((name) => element("button", {
    textContent: name + (name === view.sort ? (view.rising ? " ↑" : " ↓") : ""),
    className: name === view.sort ? "sorted" : "",
    onclick() {
      view.rising = name === view.sort ? !view.rising : name === "#" || name === "name";
      view.sort = name;
      list();
    },
  })));
}

function hear(queue, margin = 0) {
  play(queue, margin, (fragment, on) => fragment.card?.classList.toggle("playing", on)).catch(cannotDecode);
}

function cannotDecode() {
  $("budget").textContent = "This browser cannot decode Ogg Vorbis. Firefox and Chrome can.";
}

function reject(fragment) {
  edit(`rejected ${fragment.row}`, String(!isRejected(fragment)));
  showCards();
}

function cardOf(fragment) {
  const act = (action) => () => {
    point(view.members.indexOf(fragment));
    action();
  };
  const button = (textContent, action, disabled) => element("button", { textContent, disabled, onclick: act(action) });
  const canvas = element("canvas", { hidden: !fragment.place, onclick: act(() => hear([fragment])) });
  if (fragment.place) drawSpectrogram(canvas, fragment).catch(cannotDecode);
  const where = `${fragment.recording} ${fragment.start.toFixed(2)}–${fragment.end.toFixed(2)}`;
  return element("div", { className: "fragment", title: `${where}, ${fragment.speaker}` },
    canvas,
    element("p", { textContent: DATA.gold ? fragment.transcript || "–" : fragment.speaker }),
    element("p", { textContent: where, className: "faint" }),
    element("div", { className: "bar" },
      button("Play", () => hear([fragment]), !fragment.place),
      button("Context", () => hear([fragment], DATA.context), !fragment.place),
      button("Reject", () => reject(fragment), false)));
}

function showCards(count = $("fragments").childElementCount) {
  const shown = view.members.slice(0, count);
  $("fragments").append(...shown.slice($("fragments").childElementCount).map((f) => (f.card = cardOf(f))));
  shown.forEach((fragment, k) => {
    fragment.card.classList.toggle("current", k === view.at);
    const rejected = fragment.card.classList.toggle("rejected", isRejected(fragment));
    fragment.card.lastChild.lastChild.textContent = rejected ? "Restore" : "Reject";
  });
  $("more").hidden = shown.length === view.members.length;
  drawTimeline($("timeline"), view.members, view.members[view.at]);
}

function point(at) {
  view.at = Math.min(Math.max(at, 0), view.members.length - 1);
  showCards(Math.max($("fragments").childElementCount, view.at + 1));
  view.members[view.at].card.scrollIntoView({ block: "nearest" });
}

function describeBudget(members) {
  const lacking = members.filter((f) => !f.place && !isRejected(f)).length;
  if (!DATA.chunks.length) return "This report holds no audio.";
  return !lacking ? "" : `${plural(lacking, "fragment")} here cannot be played: the report holds ` +
    `${(DATA.seconds / 60).toFixed(1)} minutes of audio, best clusters first. To hear the rest, run ` +
    "pywordseg export RUN --format clips, or pywordseg report RUN --audio-minutes 120.";
}

function choose(cluster) {
  if (!cluster) return;
  stop();
  view.cluster?.row?.setAttribute("aria-selected", false);
  Object.assign(view, { cluster, at: 0, members: [...cluster.members].sort((a, b) => !a.place - !b.place) });
  extendList(view.listed.indexOf(cluster) + 1);
  cluster.row.setAttribute("aria-selected", true);
  cluster.row.scrollIntoView({ block: "nearest" });
  $("title").textContent = `Cluster ${cluster.number}`;
  const gold = cluster.word ? [`“${cluster.word}”, purity ${percent(cluster.purity)}`] : [];
  $("facts").textContent = [...gold, plural(cluster.size, "fragment"), plural(cluster.speakers, "speaker"), `${cluster.seconds.toFixed(2)} s`].join(" · ");
  $("label").value = cluster.label;
  $("all").disabled = !view.members[0].place;
  $("budget").textContent = describeBudget(view.members);
  $("fragments").replaceChildren();
  showCards(CARDS_AT_ONCE);
  const picture = DATA.pictures[cluster.number];
  $("figure").hidden = !picture;
  if (picture) {
    drawMatch($("matrix"), picture);
    $("caption").textContent = `Stronger colour is nearer, by ${picture.features} features. The line is the ` +
      "best path. Dashes mark bands of the matcher's width, centred on this match.";
  }
}

const hearAll = () => hear(view.members.filter((f) => !isRejected(f)));
const current = () => view.members[view.at];
const KEYS = {
  ArrowDown: () => choose(view.listed[view.listed.indexOf(view.cluster) + 1]),
  ArrowUp: () => choose(view.listed[view.listed.indexOf(view.cluster) - 1]),
  ArrowRight: () => (point(view.at + 1), hear([current()])),
  ArrowLeft: () => (point(view.at - 1), hear([current()])),
  " ": () => hear([current()]),
  c: () => hear([current()], DATA.context),
  a: hearAll,
  x: () => reject(current()),
  l: () => $("label").select(),
  "/": () => $("filter").select(),
  Escape: stop,
};

document.onkeydown = (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing || !view.cluster) return;
  if (event.target.matches("input")) {
    if (event.key === "Enter" && event.target === $("filter")) choose(view.listed[0]);
    if (event.key === "Enter" || event.key === "Escape") event.target.blur();
  } else if (KEYS[event.key] && !(event.key === " " && event.target.matches("button"))) {
    event.preventDefault();
    KEYS[event.key]();
  }
};
// After a click, the space bar plays again and does not press that button.
document.onclick = (event) => event.detail && event.target.closest("button")?.blur();
$("label").oninput = () => {
  edit(`label ${view.cluster.number}`, (view.cluster.label = $("label").value));
  rowOf(view.cluster);
};
$("timeline").onclick = (event) => {
  const away = view.members.map((f) => Math.abs(shareOfCorpus(f) - event.offsetX / event.target.clientWidth));
  point(away.indexOf(Math.min(...away)));
  hear([current()]);
};
$("list").onscroll = ({ target }) => target.scrollHeight - target.scrollTop < 3 * target.clientHeight && extendList();
$("filter").oninput = list;
$("all").onclick = hearAll;
$("more").onclick = () => showCards($("fragments").childElementCount + 4 * CARDS_AT_ONCE);
$("download").onclick = downloadLabels;
matchMedia("(prefers-color-scheme: dark)").onchange = () => choose(view.cluster);

$("name").textContent = DATA.name;
$("counts").textContent = [
  plural(clusters.length, "cluster"),
  plural(fragments.length, "fragment"),
  `${(DATA.counts.speech_seconds / 60).toFixed(1)} minutes of ${DATA.synthetic ? "synthetic " : ""}speech`,
  plural(DATA.speakers.length, "speaker"),
  DATA.method.join(", "),
].join(" · ");
if (DATA.gold) $("app").style.setProperty("--purity", "58px");
$("nothing").hidden = !($("cluster").hidden = !clusters.length);
for (const cluster of clusters) cluster.label = labelOf(cluster);
list();
choose(clusters[0]);
