// The terms that filter the list.

const plain = (text) => text.normalize("NFD").replace(/\p{M}/gu, "");
const mean = (items, value) => items.reduce((sum, item) => sum + value(item), 0) / (items.length || 1);
const NUMBERS = {
  size: (group) => group.kept.length,
  speakers: (group) => new Set(group.kept.map((item) => item.speaker)).size,
  seconds: (group) => mean(group.kept, (item) => item.end - item.start),
  sure: (group) => mean(group.kept, (item) => (isJudged(item) ? 1 : item.confidence)),
  purity: (group) => 100 * (group.clusters[0]?.purity ?? -0.01),
};
const suggested = (group, field) => group.clusters.find((cluster) => cluster[field])?.[field] ?? "";
const textsByTrack = Map.groupBy(DATA.texts, ([track]) => track);

// Gives the shortest transcription and the shortest translation that hold an item's middle.
function textsOf(item) {
  const middle = (item.start + item.end) / 2;
  const around = (textsByTrack.get(item.track) ?? []).filter(([, start, end]) => start <= middle && middle < end);
  const ranked = around.reverse().sort((a, b) => a[2] - a[1] - (b[2] - b[1]));
  return ["transcription", "translation"].flatMap((kind) => ranked.find((text) => text[3] === kind)?.[4] ?? []);
}

// A term is a part of these, but the whole of a speaker's or a recording's name.
const PARTS = {
  label: (group) => [group.form],
  gloss: (group) => [group.gloss],
  note: (group) => [group.note],
  text: (group) => group.kept.flatMap((item) => (item.texts ??= textsOf(item))),
};
const NAMES = {
  speaker: (group) => group.kept.map((item) => item.speaker),
  recording: (group) => group.kept.map((item) => item.recording),
};

function testOf(term) {
  const [, column, sign, number] = term.match(/^(size|speakers|seconds|sure|purity)([<>]=?|=)([\d.,]+)$/) ?? [];
  if (column) return (group) => sign.includes("<=>"[Math.sign(NUMBERS[column](group) - number.replace(",", ".")) + 1]);
  if (/^#\d+$/.test(term)) return (group) => [group, ...group.clusters].some((each) => term === `#${each.number}`);
  if (term === "named" || term === "unnamed") return (group) => !group.form === (term === "unnamed");
  const [, field, wanted] = term.match(/^(?:(label|gloss|note|text|speaker|recording):)?(.*)$/);
  // A term without accents finds words with any, and one with accents finds its own.
  const fold = (text) => (wanted === plain(wanted) ? plain(text) : text.normalize()).toLowerCase();
  const pattern = new RegExp(`(^|/)${wanted.split("*").map((part) => part.replace(/[^\p{L}\p{N}]/gu, (c) => `\\u{${c.codePointAt(0).toString(16)}}`)).join(".*")}$`, "u");
  const verdicts = new Map();
  const isName = (name) => verdicts.get(name) ?? verdicts.set(name, pattern.test(fold(name))).get(name);
  const holds = (text) => text && fold(text).includes(wanted);
  if (field in NAMES) return (group) => NAMES[field](group).some(isName);
  if (field) return (group) => PARTS[field](group).some(holds);
  return (group) => [group.form, group.gloss, ...["word", "form", "gloss"].map((name) => suggested(group, name))].some(holds) ||
    Object.values(NAMES).some((names) => names(group).some(isName));
}

function filtered(groups, text) {
  const terms = text.normalize().toLowerCase().replace(/\s*([<>=]+|:)\s*/g, "$1").match(/(?:[^\s"]|"[^"]*"?)+/g) ?? [];
  const tests = terms.map((term) => testOf(term.replaceAll('"', "")));
  return groups.filter((group) => tests.every((test) => test(group)));
}
