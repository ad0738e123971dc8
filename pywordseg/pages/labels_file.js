// Reads and writes labels files.

const LARGEST_FILE = 256 << 20;
const LONGEST_TOKEN = 600;
const line = (text) => String(text ?? "").normalize().trim().replace(/\s+/g, " ");

function fromFirstFormat({ fragments: marks, recordings }) {
  const judged = marks.filter((mark) => line(mark.label) || mark.rejected);
  const named = new Map(judged.map((mark) => [line(mark.label), { ...newWord(), form: line(mark.label), edited: LONG_AGO }]));
  named.delete("");
  return { recordings, words: [...named.values()], tokens: judged.map((mark) => ({ ...mark, word: named.get(line(mark.label))?.id })) };
}

// A recording goes by its hash, since its id changes when another of its name joins the corpus.
function idHere(name, known) {
  if (!known) return name;
  const same = [[name, identities.get(name)], ...identities].find(([, own]) => own?.sha256 === known.sha256);
  const { folder, seconds } = identities.get(name) ?? {};
  const isAsLong = !known.seconds || !seconds || (Math.abs(known.seconds - seconds) < Math.min(seconds / 2000, 0.1) && seconds % 1 > 0);
  if (same || !identities.has(name) || (folder === known.folder && isAsLong)) return same?.[0] ?? name;
  return `${name} ${known.sha256.slice(0, 8)}`;
}

// Fills in what a file may leave out. An undated record is as old as its file.
function readList(file, modified = 0) {
  if (![1, 2].includes(file?.format)) throw new Error("it has no format of 1 or 2");
  const list = file.format === 1 ? fromFirstFormat(file) : file;
  const date = (record) => new Date(age(record) || modified).toISOString();
  const known = new Map(Object.entries(list.recordings ?? {}));
  const ids = new Map([...new Set((list.tokens ?? []).map((t) => t.recording))].map((name) => [name, idHere(line(name), known.get(name))]));
  const read = (list.tokens ?? []).map((t) => {
    const spans = [[t.start, t.end], originOf(t)];
    if (typeof t.recording !== "string" || !spans.every(([a, b]) => Number.isFinite(a) && Number.isFinite(b) && a >= 0 && b > a && b - a <= LONGEST_TOKEN)) {
      throw new Error("a token lacks its recording, its start or its end");
    }
    return {
      recording: ids.get(t.recording), start: t.start, end: t.end, origin: originOf(t),
      word: t.word ? String(t.word) : null, rejected: Boolean(t.rejected), is_not: [...(t.is_not ?? [])].map(String), edited: date(t),
    };
  });
  const listed = new Map((list.words ?? []).map((word) => [String(word.id), word]));
  for (const { word } of read) if (word && !listed.has(word) && modified) listed.set(word, { form: word, edited: LONG_AGO });
  for (const [name, id] of ids) if (known.has(name) && !identities.has(id)) identities.set(id, known.get(name));
  return { tokens: read, words: [...listed].map(([id, w]) => ({ id, form: line(w.form), gloss: line(w.gloss), note: line(w.note), edited: date(w) })) };
}

function asFile(records) {
  const own = records.filter(isToken);
  const used = [...new Set(own.map((token) => token.recording))].filter((id) => identities.has(id));
  return {
    format: 2,
    words: records.filter((record) => !isToken(record)),
    tokens: own,
    recordings: Object.fromEntries(used.map((id) => [id, identities.get(id)])),
  };
}

function downloadLabels() {
  const text = JSON.stringify(asFile([...words.values(), ...tokens.values()])).replaceAll('},{"', '},\n{"');
  const href = URL.createObjectURL(new Blob([text], { type: "application/json" }));
  Object.assign(document.createElement("a"), { href, download: "labels.json" }).click();
}

async function readFile(file) {
  if (file.size > LARGEST_FILE) throw new Error(`it is over the limit of ${LARGEST_FILE >> 20} MB`);
  return readList(JSON.parse(await file.text()), file.lastModified);
}
