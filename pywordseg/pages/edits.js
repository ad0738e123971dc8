// What a listener can do to the word list. Each function gives the records that do it.

const newWord = () => ({ id: crypto.getRandomValues(new BigUint64Array(1))[0].toString(36), form: "", gloss: "", note: "" });
const blankToken = (recording, [start, end]) => ({ recording, start, end, origin: [start, end], word: null, rejected: false, is_not: [] });
const tokenOf = (item, changes) => ({ ...(item.token ?? blankToken(item.recording, item.origin)), start: item.start, end: item.end, ...changes });

// Makes a group's fragments tokens of its word, so that no later edit or run changes their word.
// The tagger's guesses have their word already, and stay guesses. Without a name, nobody chose them.
function settle(group) {
  const made = group.entry ? [] : [newWord()];
  const word = group.entry?.ids[0] ?? made[0].id;
  const loose = group.members.filter((item) => !item.token?.word && !item.cluster?.tagged);
  return { word, records: [...made, ...loose.map((item) => ({ ...tokenOf(item, { word }), isPinned: !group.form && !isRejected(item) }))] };
}

function describing(group, field, text) {
  const { word, records } = settle(group);
  const own = (group.entry?.ids ?? [word]).map((id) => words.get(id) ?? records[0]);
  const chosen = group.form ? [] : group.members.filter((item) => !item.cluster?.tagged).map((item) => tokenOf(item, { word: item.token?.word ?? word }));
  return [...records, ...chosen, ...own.map((record) => ({ ...record, [field]: line(text) }))];
}

// Items go to a group, or with none to a new word.
function moving(items, target) {
  const fresh = newWord();
  const { word, records } = target ? settle(target) : { word: fresh.id, records: [fresh] };
  const sources = [...new Set(items.map((item) => item.group))].filter((group) => group && group !== target);
  return [...sources.flatMap((group) => settle(group).records), ...records, ...items.map((item) => tokenOf(item, { word, rejected: false }))];
}

// The word that stays takes a gloss that it lacks from the other, and notes what else that said.
function merging(group, other) {
  const [kept, gone] = other.form && !group.form ? [other, group] : [group, other];
  const { word, records } = settle(kept);
  const lost = [gone.form !== kept.form && gone.form, kept.gloss && gone.gloss !== kept.gloss && gone.gloss].filter(Boolean).join(", ");
  const note = [...new Set([kept.note, gone.note, lost && `merged with ${lost}`].filter(Boolean))].join("; ");
  const emptied = (gone.entry?.ids ?? []).map((id) => ({ id, form: "", gloss: "", note: "" }));
  const own = (kept.entry?.ids ?? [word]).map((id) => ({ ...(words.get(id) ?? records[0]), gloss: kept.gloss || gone.gloss, note }));
  const elsewhere = [...tokens.values()].filter((token) => gone.entry?.ids.includes(token.word));
  return [...records, ...own, ...emptied, ...elsewhere.map((token) => ({ ...token, word })), ...gone.members.map((item) => tokenOf(item, { word }))];
}

function rejecting(item) {
  // Its cluster must keep its word, even if this was the one token that gave it.
  const { word, records } = item.group.entry ? settle(item.group) : { word: null, records: [] };
  return [...records, tokenOf(item, { word, rejected: !isRejected(item) })];
}

// A candidate that is not this word may still be another.
function declining(item, group) {
  const { word, records } = settle(group);
  return [...records, tokenOf(item, { is_not: [...(item.token?.is_not ?? []), word] })];
}

function cutting(group, spans) {
  const { word, records } = settle(group);
  const rounded = (time, old) => (time === old ? old : Math.round(1000 * time) / 1000);
  return [...records, ...spans.map(([item, start, end]) => tokenOf(item, { word, start: rounded(start, item.start), end: rounded(end, item.end) }))];
}

// Gives what was there before a record, with its date. Where there was nothing, that is a blank.
const before = (record) => stored(record) ??
  { ...(isToken(record) ? blankToken(record.recording, originOf(record)) : { id: record.id, form: "", gloss: "", note: "" }), edited: LONG_AGO };

// A colleague's clock may be ahead, and an edit must still be later than what it replaces.
const dated = ({ isPinned, ...record }) =>
  ({ ...record, edited: isPinned ? LONG_AGO : new Date(Math.max(Date.now(), age(stored(record) ?? {}) + 1)).toISOString() });
