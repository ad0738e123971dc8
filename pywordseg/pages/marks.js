// The clusters, and the listener's labels and rejections.

const fragments = DATA.fragments.map(([recording, start, end, speaker, transcript], row) => ({
  row, start, end, transcript, track: recording,
  recording: DATA.recordings[recording][0],
  speaker: DATA.speakers[speaker],
  place: DATA.places[row],
}));

let dealt = 0;
const clusters = DATA.clusters.map(([number, size, speakers, seconds, word, purity, partial, confidence]) => ({
  number, size, speakers, seconds, purity, confidence,
  word: partial ? `[${word}]` : word ?? "",
  members: fragments.slice(dealt, (dealt += size)),
}));

// One entry for each edit, so that two open tabs never overwrite each other's work.
const edits = new Map();

function edited(key) {
  try {
    return edits.get(key) ?? localStorage.getItem(`pywordseg ${DATA.id} ${key}`);
  } catch {
    return null;
  }
}

function edit(key, value) {
  try {
    localStorage.setItem(`pywordseg ${DATA.id} ${key}`, value);
    edits.delete(key);
    document.getElementById("saved").textContent = "Kept in this browser";
  } catch {
    edits.set(key, value);
    document.getElementById("saved").textContent = "This browser keeps nothing: download before you close";
  }
}

function isRejected(fragment) {
  return (edited(`rejected ${fragment.row}`) ?? String(DATA.marks[fragment.row]?.[1])) === "true";
}

function labelOf(cluster) {
  const votes = new Map();
  for (const [label, rejected] of cluster.members.map((f) => DATA.marks[f.row] ?? [])) {
    if (label && !rejected) votes.set(label, (votes.get(label) ?? 0) + 1);
  }
  return edited(`label ${cluster.number}`) ?? [...votes].sort((a, b) => b[1] - a[1])[0]?.[0] ?? "";
}

function downloadLabels() {
  const marked = clusters.flatMap((cluster) => {
    const label = labelOf(cluster).trim();
    return cluster.members
      .map((f) => ({ recording: f.recording, start: f.start, end: f.end, label, rejected: isRejected(f) }))
      .filter((mark) => mark.label || mark.rejected);
  });
  const used = new Set(marked.map((mark) => mark.recording));
  const recordings = Object.fromEntries(DATA.recordings.filter(([id]) => used.has(id)).map(([id, , identity]) => [id, identity]));
  const link = document.createElement("a");
  const text = JSON.stringify({ format: 1, fragments: marked, recordings }, null, 1);
  link.href = URL.createObjectURL(new Blob([text], { type: "application/json" }));
  link.download = "labels.json";
  link.click();
}
