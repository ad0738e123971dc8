// The chosen cluster, the edits with their history, and the keys.

const FIELDS = { label: "form", gloss: "gloss", note: "note" };
const MOST_NEAREST = 4;
const journal = { undo: [], redo: [], typing: null, pressed: false };

function status(text, isFault = false) {
  Object.assign($("saved"), { textContent: text, className: isFault ? "fault" : "faint" });
}

const store = (DATA.served ? serverStore : browserStore)(status, (list, isWanted = () => true) => {
  put([...list.words, ...list.tokens].filter(isWanted));
  if (!journal.typing) refresh();
});

function showGroup() {
  const group = view.group;
  const byPlace = (a, b) => a.track - b.track || a.origin[0] - b.origin[0];
  const byGuess = (a, b) => (b.cluster?.tagged ? b.confidence : 1) - (a.cluster?.tagged ? a.confidence : 1);
  const members = group.members.map((item) => [!isAudible(item), item]);
  members.sort(([a, first], [b, second]) => a - b || byGuess(first, second) || byPlace(first, second));
  view.items = [...members.map(([, item]) => item), ...view.candidates];
  $("title").textContent = `Cluster ${group.number}`;
  const [first] = group.clusters;
  const gold = first?.word ? [`“${first.word}”, purity ${percent(first.purity)}`] : [];
  $("facts").textContent = [...gold, plural(group.kept.length, "fragment"), plural(NUMBERS.speakers(group), "speaker"), `${NUMBERS.seconds(group).toFixed(2)} s`].join(" · ");
  for (const [id, field] of Object.entries(FIELDS)) if (journal.typing?.id !== id) $(id).value = group[field];
  $("suggestions").replaceChildren(...["form", "gloss"].filter((field) => !group[field] && suggested(group, field)).map((field) =>
    button(`Use “${suggested(group, field)}” as its ${field === "form" ? "label" : field}`, () => edit(describing(view.group, field, suggested(group, field))))));
  $("all").disabled = !group.kept.some(isAudible);
  $("budget").textContent = describeBudget(group.kept);
  $("nearest").replaceChildren(...nearestTo(group).slice(0, MOST_NEAREST).map((other) => offerOf(other, "Merge", () => edit(merging(view.group, other)))));
  const picture = DATA.pictures[group.number];
  $("figure").hidden = !picture;
  if (picture) {
    drawMatch($("matrix"), picture);
    $("caption").textContent = `Stronger colour is nearer, by ${picture.features} features. The line is the ` +
      "best path. Dashes mark bands of the matcher's width, centred on this match.";
  }
}

function choose(group) {
  if (!group) return;
  const anchor = group.members[0];
  endTyping();
  stop();
  showPlaying();
  for (const item of view.items) item.card = null;
  Object.assign(view, { group: anchor.group, at: 0, candidates: [], picked: new Set() });
  showGroup();
  showCards(CARDS_AT_ONCE);
  reveal(view.group);
  $("main").scrollTop = 0;
}

// Shows the list anew, and stays with the cluster that most of the shown fragments are now in.
function refresh(shown = view.group?.members ?? []) {
  const [item, number] = [current(), view.group?.number];
  view.groups = regroup();
  const present = new Set(view.groups);
  const followed = commonest(shown.map((each) => each.group).filter((group) => present.has(group)));
  view.group = followed ?? view.groups.find((group) => group.number === number) ?? view.groups[0];
  $("nothing").hidden = !($("cluster").hidden = !view.group);
  $("undo").disabled = !journal.undo.length;
  $("redo").disabled = !journal.redo.length;
  list();
  if (!view.group) return;
  view.picked = new Set([...view.picked].filter((each) => each.group === view.group));
  showGroup();
  view.at = view.items.includes(item) ? view.items.indexOf(item) : Math.min(view.at, view.items.length - 1);
  showCards(view.shown ?? CARDS_AT_ONCE);
}

// Gives the step that takes the records back.
function apply(records, shown, keepDates = false) {
  const last = [...new Map(records.map((record) => [keyOf(record), record])).values()];
  const [old, made] = [last.map(before), keepDates ? last : last.map(dated)];
  put(made);
  store.save(made);
  return { records: old, made, shown };
}

function edit(records, keepDates = false) {
  journal.undo.push(apply(records, view.group?.members ?? [], keepDates));
  journal.redo = [];
  refresh();
}

function travel(from, to) {
  endTyping();
  if (!from.length) return;
  const { records, made, shown } = from.pop();
  if (made.some((record) => age(record) !== age(stored(record)))) {
    refresh();
    return notify("That edit has been changed since in another tab or by a file, so it stays.");
  }
  to.push(apply(records, shown, true));
  view.candidates = [];
  refresh(shown);
  reveal(view.group);
}

// Each key is saved, and the whole of it is one step. Clusters of one name join only at its end.
function type(id) {
  if (journal.typing?.id !== id) endTyping();
  if (!journal.typing) {
    const records = describing(view.group, FIELDS[id], $(id).value);
    journal.typing = { id, ids: new Set(records.filter((record) => !isToken(record)).map((word) => word.id)) };
    journal.undo.push(apply(records, view.group.members));
    journal.redo = [];
  } else {
    const { made } = apply([...journal.typing.ids].map((word) => ({ ...words.get(word), [FIELDS[id]]: line($(id).value) })));
    const step = journal.undo.at(-1);
    step.made = [...step.made.filter(isToken), ...made];
  }
}

function endTyping() {
  if (!journal.typing) return;
  journal.typing = null;
  refresh();
}

// The next candidate plays at once, so that a row of them can be judged by ear.
function judgeCandidate(item, records) {
  const next = view.candidates[view.candidates.indexOf(item) + 1];
  view.candidates = view.candidates.filter((each) => each !== item);
  edit(records);
  if (!next) return;
  point(view.items.indexOf(next));
  if (!(player.busy && player.all)) hear([next]);
}

function accept(item) {
  if (isCandidate(item)) judgeCandidate(item, moving([item], view.group));
  else edit(moving([item], view.group));
}

function reject(item) {
  if (isCandidate(item)) judgeCandidate(item, declining(item, view.group));
  else edit(rejecting(item));
}

async function findMore() {
  const anchor = view.group.members[0];
  const place = (each) => [each.recording, each.start, each.end];
  const [examples, ids] = [[...view.group.kept].sort((a, b) => isJudged(b) - isJudged(a)), view.group.entry?.ids ?? []];
  const declined = [...tokens.values()].filter((token) => token.is_not.some((id) => ids.includes(id)));
  const counter = [...view.group.members.filter(isRejected), ...declined];
  const taken = view.groups.filter((group) => group.form && group !== view.group).flatMap((group) => group.kept);
  Object.assign($("find"), { disabled: true, textContent: "Searching…" });
  try {
    const hits = await (await ask("more", { examples: examples.map(place), rejected: counter.map(place), taken: taken.map(place) })).json();
    if (anchor.group !== view.group) return;
    const found = hits.map(([recording, start, end, confidence]) => itemAt(tracks.get(recording), start, end, { confidence }));
    const known = pairUp([...new Set([...fragments, ...itemOf.values()])], found);
    // A candidate keeps the edges that the search gave it, and stands for the item at its place.
    for (const [hit, { origin, token, group }] of known) Object.assign(hit, { origin, token, group: view.groups.includes(group) ? group : null });
    view.candidates = found.filter((hit) => !isRejected(hit));
    showGroup();
    if (!view.candidates.length) return notify("No further token is near enough.");
    point(view.items.indexOf(view.candidates[0]));
    hear([current()]);
  } catch (error) {
    notify(error.message);
  } finally {
    Object.assign($("find"), { disabled: false, textContent: "Find more" });
  }
}

async function load(file) {
  try {
    const { changed, conflicts } = merge(await readFile(file));
    edit(changed, true);
    const lines = conflicts.map(([text]) => text);
    notify(`Merged ${file.name}.${lines.length ? ` It has ${plural(lines.length, "conflict")}, and the later edit holds:` : ""}`, lines);
  } catch (error) {
    notify(`${file.name} is not a labels file: ${error.message}. Nothing was changed. A table, a TextGrid or an .eaf goes to --labels.`);
  }
}

const subjects = () => (view.picked.size ? [...view.picked] : [current()].filter((item) => !isCandidate(item)));

function clearFilter() {
  $("filter").value = "";
  list();
  reveal(view.group);
}

// A cluster that has just left the filtered list still has a place in it.
function step(direction) {
  const at = view.listed.indexOf(view.group);
  const later = view.listed.findIndex((group) => group.number > view.group.number);
  choose(view.listed[at >= 0 ? at + direction : (later < 0 ? view.listed.length : later) - (direction < 0)]);
}

const KEYS = {
  ArrowDown: () => step(1),
  ArrowUp: () => step(-1),
  ArrowRight: () => (point(view.at + 1), hear([current()])),
  ArrowLeft: () => (point(view.at - 1), hear([current()])),
  " ": () => hear([current()]),
  c: () => hear([current()], true),
  a: hearAll,
  x: () => reject(current()),
  y: () => accept(current()),
  s: () => pick(current()),
  n: () => subjects().length && edit(moving(subjects(), null)),
  v: () => subjects().length && pickGroup("Move", (group) => edit(moving(subjects(), group))),
  m: () => pickGroup("Merge", (group) => edit(merging(view.group, group))),
  f: () => DATA.served && !$("find").disabled && findMore(),
  l: () => $("label").select(),
  g: () => $("gloss").select(),
  "/": () => $("filter").select(),
  Escape: () => (player.busy ? (stop(), showPlaying()) : clearFilter()),
};
const isTextBox = (target) => target.matches("input:not([type=checkbox])");

document.onkeydown = (event) => {
  const [key, target] = [event.key.length === 1 ? event.key.toLowerCase() : event.key, event.target];
  if (event.isComposing || event.altKey || $("picker").open) return;
  if (event.ctrlKey || event.metaKey) {
    // The browser's own undo would bring another cluster's text into the label.
    if ((key !== "z" && key !== "y") || target === $("filter")) return;
    event.preventDefault();
    if (key === "y" || event.shiftKey) travel(journal.redo, journal.undo);
    else travel(journal.undo, journal.redo);
  } else if (isTextBox(target)) {
    if (key === "Enter" && target === $("filter")) choose(view.listed[0]);
    if (key === "Escape" && target === $("filter")) clearFilter();
    if (key === "Enter" || key === "Escape") target.blur();
  } else if (view.group && Object.hasOwn(KEYS, key)) {
    event.preventDefault();
    KEYS[key]();
  }
};
// The space bar plays, whichever button has the focus. Enter presses that button.
document.onkeyup = (event) => {
  if (event.key === " " && !isTextBox(event.target) && !$("picker").open) event.preventDefault();
};
for (const id of Object.keys(FIELDS)) {
  $(id).onbeforeinput = (event) => !event.inputType.startsWith("history");
  $(id).oninput = () => type(id);
  // Rows and cards are made anew, which must wait for the click that took the focus away.
  $(id).onblur = () => (journal.pressed ? addEventListener("pointerup", () => setTimeout(endTyping), { once: true }) : endTyping());
}
document.onpointerdown = () => (journal.pressed = true);
document.onpointerup = () => (journal.pressed = false);
addEventListener("click", (event) => event.target.closest("button") && endTyping(), true);
for (const [id, key] of Object.entries({ split: "n", move: "v", merge: "m", find: "f" })) $(id).onclick = KEYS[key];
$("undo").onclick = () => travel(journal.undo, journal.redo);
$("redo").onclick = () => travel(journal.redo, journal.undo);
$("download").onclick = downloadLabels;
$("load").onclick = () => $("file").click();
$("file").onchange = async () => {
  for (const file of [...$("file").files]) await load(file);
  $("file").value = "";
};
$("dismiss").onclick = () => ($("notice").hidden = true);
addEventListener("beforeunload", (event) => store.unsaved && event.preventDefault());
matchMedia("(prefers-color-scheme: dark)").onchange = () => ((scope.item = null), choose(view.group));

$("name").textContent = DATA.name;
$("counts").textContent = [
  plural(fragments.length, "fragment"),
  `${(DATA.counts.speech_seconds / 60).toFixed(1)} minutes of ${DATA.synthetic ? "synthetic " : ""}speech`,
  plural(DATA.speakers.length, "speaker"),
  DATA.method.join(", "),
].join(" · ");
$("app").classList.toggle("gold", DATA.gold);
$("find").hidden = !DATA.served;

const embedded = readList(DATA.labels);
put([...embedded.words, ...embedded.tokens]);
// An edit from an earlier visit holds only if it is later than what the labels file says.
const remembered = merge(store.earlier());
put(remembered.changed.filter((record) => age(record) > age(stored(record) ?? {})));
const outdated = remembered.conflicts.filter(([, holds]) => !holds).map(([text]) => text);
if (outdated.length) notify("The labels file is later than these edits in this browser:", outdated);
refresh();
