// The word list, and the clusters as it corrects them. The rules are those of results/word_list.py
// and results/reviewed.py.

const SAME = 0.6;
const SAME_EDGE = 0.002;
// This dates what nobody chose, so that any edit outranks it.
const LONG_AGO = new Date(1000).toISOString();
const words = new Map();
const tokens = new Map();
const identities = new Map(DATA.recordings.map(([id, , identity]) => [id, identity]));
const tracks = new Map(DATA.recordings.map(([id], track) => [id, track]));
const utterances = Map.groupBy(DATA.utterances, ([track]) => track);

// An item is a fragment of the run, a token of the list, or both.
function itemAt(track, start, end, more = {}) {
  const shared = (u) => Math.min(u[2], end) - Math.max(u[1], start);
  const own = more.utterance ?? utterances.get(track)?.reduce((a, b) => (shared(b) > shared(a) ? b : a));
  const place = { recording: DATA.recordings[track][0], start, end, origin: [start, end] };
  return own && { ...place, track, speaker: DATA.speakers[own[3]], channel: own[4], token: null, ...more };
}

const fragments = DATA.fragments.map(([utterance, start, end, transcript, confidence]) =>
  itemAt(DATA.utterances[utterance][0], start, end, { utterance: DATA.utterances[utterance], transcript, confidence }));
let dealt = 0;
const clusters = DATA.clusters.map((cluster) => ({ ...cluster, members: fragments.slice(dealt, (dealt += cluster.size)) }));
for (const cluster of clusters) for (const fragment of cluster.members) fragment.cluster = cluster;
const itemOf = new Map();

const isToken = (record) => "recording" in record;
const originOf = (token) => token.origin ?? [token.start, token.end];
const keyOf = (record) => JSON.stringify(isToken(record) ? [record.recording, ...originOf(record)] : record.id);
const stored = (record) => (isToken(record) ? tokens.get(keyOf(record)) : words.get(record.id));
const isRejected = (item) => Boolean(item.token?.rejected);
const isJudged = (item) => isRejected(item) || Boolean(item.token?.word);
const age = (record) => Date.parse(record.edited) || 0;

// Gives each new place the old one that is the same stretch, if any. No two get the same.
function pairUp(old, fresh) {
  const spans = (place) => [[place.start, place.end], originOf(place)];
  const seconds = (place) => spans(place).flatMap(([start, end]) =>
    Array.from({ length: Math.floor(end) - Math.floor(start) + 1 }, (_, k) => `${Math.floor(start) + k} ${place.recording}`));
  const shared = (a, b) => (Math.min(a[1], b[1]) - Math.max(a[0], b[0])) / (Math.max(a[1], b[1]) - Math.min(a[0], b[0]));
  const [wanted, near, fits] = [new Set(fresh.map((place) => place.recording)), new Map(), []];
  old.forEach((place, k) => {
    for (const second of wanted.has(place.recording) ? seconds(place) : []) near.get(second)?.push(k) ?? near.set(second, [k]);
  });
  fresh.forEach((place, n) => {
    for (const k of new Set(seconds(place).flatMap((second) => near.get(second) ?? []))) {
      const fit = Math.max(...spans(place).flatMap((a) => spans(old[k]).map((b) => shared(a, b))));
      if (fit >= SAME) fits.push([fit + (String(originOf(place)) === String(originOf(old[k]))), n, k]);
    }
  });
  const [paired, taken] = [new Map(), new Set()];
  for (const [, n, k] of fits.sort((a, b) => b[0] - a[0] || a[1] - b[1] || a[2] - b[2])) {
    if (!paired.has(fresh[n]) && !taken.has(k)) {
      paired.set(fresh[n], old[k]);
      taken.add(k);
    }
  }
  return paired;
}

// Takes records in as they are.
function put(records) {
  const placed = records.filter((r) => itemOf.has(keyOf(r)));
  const unplaced = records.filter((r) => isToken(r) && tracks.has(r.recording) && !itemOf.has(keyOf(r)));
  const paired = pairUp(unplaced.length ? fragments.filter((f) => !f.token) : [], unplaced);
  for (const token of unplaced) {
    const track = tracks.get(token.recording);
    const item = paired.get(token) ?? (token.start < DATA.recordings[track][1] && itemAt(track, ...originOf(token)));
    if (item) itemOf.set(keyOf(token), item);
  }
  for (const record of records) {
    if (!isToken(record)) words.set(record.id, record);
    else tokens.set(keyOf(record), record);
    const item = itemOf.get(keyOf(record));
    if (!item) continue;
    item.token = record;
    [item.start, item.end] = isJudged(item) ? [record.start, record.end] : item.origin;
  }
  // A token that was no fragment takes the place of one that its edges have been moved onto.
  const moved = placed.filter((token) => token.word && !itemOf.get(keyOf(token)).cluster);
  for (const [token, fragment] of pairUp(moved.length ? fragments.filter((f) => !f.token) : [], moved)) {
    const { members } = fragment.cluster;
    members[members.indexOf(fragment)] = Object.assign(itemOf.get(keyOf(token)), { cluster: fragment.cluster, confidence: fragment.confidence });
    fragment.token = token;
  }
}

function describe(word) {
  const rest = [word.gloss, word.note].filter(Boolean).join(", ");
  return (word.form ? `'${word.form}'` : "unnamed") + (rest ? ` (${rest})` : "");
}

// Gives the records that another list changes, and each conflict with whether theirs holds.
function merge(list) {
  const [changed, conflicts, after] = [[], [], new Map(words)];
  for (const word of list.words) {
    const old = words.get(word.id) ?? word;
    const [lost, kept] = age(word) >= age(old) ? [old, word] : [word, old];
    if (lost.edited > LONG_AGO && ["form", "gloss", "note"].some((field) => lost[field] && lost[field] !== kept[field])) conflicts.push([`${describe(kept)} replaces ${describe(lost)}`, kept === word]);
    if (kept === word) changed.push(word), after.set(word.id, word);
  }
  const verdict = (t) => (t.rejected ? "rejected" : after.get(t.word)?.form ? `'${after.get(t.word).form}'` : "unnamed");
  const paired = pairUp([...tokens.values()], list.tokens);
  for (const token of list.tokens) {
    const old = paired.get(token) ?? token;
    const isLater = age(token) >= age(old);
    let [lost, kept] = isLater ? [old, token] : [token, old];
    // To move an edge in a cluster that one has not named says nothing of its word.
    const takesWord = verdict(kept) === "unnamed" && String([kept.start, kept.end]) !== String(originOf(kept)) && lost.word;
    if (takesWord) kept = { ...kept, word: lost.word };
    const agree = verdict(old) === verdict(token);
    if (lost.edited > LONG_AGO && verdict(lost) !== "unnamed" && (!agree || Math.max(Math.abs(old.start - token.start), Math.abs(old.end - token.end)) > SAME_EDGE)) {
      const sides = [kept, lost].map((t) => `${verdict(t)} at ${t.start.toFixed(3)}-${t.end.toFixed(3)}`);
      conflicts.push([`${token.recording}: ${sides.join(" replaces ")}`, isLater]);
    }
    if (isLater || takesWord) changed.push({ ...kept, origin: originOf(old) });
  }
  return { changed, conflicts };
}

// Gives each id's entry. Words of one form are one entry, unless their glosses differ.
function entriesById() {
  const entries = new Map();
  for (const alike of Map.groupBy(words.values(), (word) => word.form || [word.id]).values()) {
    const first = alike.find((word) => word.gloss)?.gloss ?? "";
    for (const [gloss, own] of Map.groupBy(alike, (word) => word.gloss || first)) {
      const note = [...new Set(own.map((word) => word.note).filter(Boolean))].join("; ");
      const entry = { ids: own.map((word) => word.id), form: own[0].form, gloss, note };
      for (const id of entry.ids) entries.set(id, entry);
    }
  }
  return entries;
}

function commonest(values) {
  let best = [];
  for (const own of Map.groupBy(values, (value) => value).values()) if (own.length > best.length) best = own;
  return best[0];
}

// Gives the groups that the page lists: one for each word, and one for each other cluster.
function regroup() {
  const [entries, byEntry, groups] = [entriesById(), new Map(), []];
  const groupOf = (entry, number) => {
    if (byEntry.has(entry)) return byEntry.get(entry);
    groups.push({ number: number(), entry, form: "", gloss: "", note: "", ...entry, clusters: [], members: [] });
    if (entry) byEntry.set(entry, groups.at(-1));
    return groups.at(-1);
  };
  const join = (item, group) => (item.group = group).members.push(item);
  for (const cluster of clusters) {
    const named = cluster.members.filter((f) => f.token?.word && !f.token.rejected);
    const entry = entries.get(cluster.tagged) ?? (named.length ? commonest(named.map((f) => entries.get(f.token.word))) : null);
    (cluster.group = groupOf(entry, () => cluster.number)).clusters.push(cluster);
    for (const fragment of cluster.members) if (!fragment.token?.word) join(fragment, cluster.group);
  }
  let last = DATA.lastCluster;
  for (const item of itemOf.values()) if (item.token.word) join(item, groupOf(entries.get(item.token.word), () => ++last));
  for (const group of groups) group.kept = group.members.filter((item) => !isRejected(item));
  return groups.filter((group) => group.members.length);
}
