// The chosen cluster's fragments and candidates, and playing them.

const CARDS_AT_ONCE = 30;
const isCandidate = (item) => view.candidates.includes(item);

// Gives the ends of names, from the last separator before the place where they begin to differ.
function shortener(names) {
  const sorted = [...new Set(names)].sort();
  let shared = 0;
  while (sorted.length > 1 && shared < sorted[0].length && sorted[0][shared] === sorted.at(-1)[shared]) shared++;
  const cut = sorted[0]?.slice(0, shared).search(/[^-_/ .]*$/) ?? 0;
  return (name) => (sorted.length < 2 ? "" : cut ? `…${name.slice(cut)}` : name);
}
const shortRecording = shortener(DATA.recordings.map(([id]) => id));
const shortSpeaker = shortener(DATA.speakers);
const clock = (seconds) => `${Math.floor(seconds / 60)}:${(seconds % 60).toFixed(2).padStart(5, "0")}`;

function failToPlay(error) {
  stop();
  showPlaying();
  $("budget").textContent = error.name === "EncodingError" ? "This browser cannot decode the sound. Firefox and Chrome can." :
    error instanceof TypeError ? "pywordseg review has stopped, so there is no sound." : error.message;
}

function showPlaying() {
  $("all").textContent = player.busy && player.all ? "Stop" : "Play all";
}

function hear(queue, inContext = false) {
  const mark = (item, on) => {
    if (on && queue.length > 1 && view.items.includes(item)) point(view.items.indexOf(item));
    item.card?.classList.toggle("playing", on);
  };
  player.all = queue.length > 1;
  play(queue, inContext, mark).then(showPlaying, failToPlay);
  showPlaying();
}

function hearAll() {
  if (!(player.busy && player.all)) return hear(isCandidate(current()) ? view.candidates : view.items.filter((item) => !isCandidate(item)));
  stop();
  showPlaying();
}

function cardOf(item) {
  const act = (action) => () => {
    point(view.items.indexOf(item));
    action(item);
  };
  const audible = isAudible(item);
  const canvas = element("canvas", { hidden: !audible, onclick: act(() => hear([item])) });
  if (audible) soundOf(item).then((sound) => drawSpectrogram(canvas, sound, item.start, item.end, 110)).catch(failToPlay);
  const where = `${item.recording} ${item.start.toFixed(2)}–${item.end.toFixed(2)}, ${item.speaker}`;
  const tick = element("input", { type: "checkbox", ariaLabel: "Select", onchange: act(pick), hidden: isCandidate(item) });
  const heading = [item.transcript, shortSpeaker(item.speaker)].filter(Boolean).join(" · ") || clock(item.start);
  const facts = [heading !== clock(item.start) && clock(item.start), `${(item.end - item.start).toFixed(2)} s`];
  const card = element("div", { className: "fragment", title: where },
    canvas,
    element("p", { className: "heading" }, tick, element("b", { textContent: heading }), element("span", { className: "verdict faint" })),
    element("p", { textContent: facts.filter(Boolean).join(" · "), className: "faint" }),
    element("p", { className: "faint recording" }, element("bdi", { textContent: shortRecording(item.recording) })),
    ...textsOf(item).map((text) => element("p", { textContent: text, title: text, className: "text", dir: "auto" })),
    element("div", { className: "bar" },
      audible ? button("Play", act(() => hear([item]))) : element("span", { textContent: "No audio", className: "faint" }),
      button("Context", act(() => hear([item], true)), { hidden: !audible }),
      button("Accept", act(accept), { className: "accept" }),
      button("Reject", act(reject), { className: "reject" })));
  card.shows = `${item.start} ${item.end} ${isCandidate(item)}`;
  return card;
}

function showCards(count) {
  const members = view.items.filter((item) => !isCandidate(item));
  view.shown = Math.max(count ?? view.shown, isCandidate(current()) ? 0 : view.at + 1);
  for (const [place, items] of [[$("fragments"), members.slice(0, view.shown)], [$("candidates"), view.candidates]]) {
    for (const item of items) {
      if (item.card?.shows !== `${item.start} ${item.end} ${isCandidate(item)}`) item.card = cardOf(item);
      const [card, guess] = [item.card, isCandidate(item) || (item.cluster?.tagged && !isJudged(item))];
      card.classList.toggle("current", item === current());
      card.classList.toggle("rejected", isRejected(item));
      card.querySelector("input").checked = view.picked.has(item);
      card.querySelector(".reject").textContent = isRejected(item) ? "Restore" : "Reject";
      card.querySelector(".accept").hidden = !guess;
      card.querySelector(".verdict").textContent = guess ? percent(item.confidence) : "";
    }
    if (items.length !== place.childElementCount || items.some((item, k) => item.card !== place.children[k])) place.replaceChildren(...items.map((item) => item.card));
  }
  $("more").hidden = view.shown >= members.length;
  $("further").hidden = !view.candidates.length;
  const subject = view.picked.size ? ` ${view.picked.size}` : "";
  $("split").textContent = `Split off${subject}`;
  $("move").textContent = `Move${subject}…`;
  drawTimeline($("timeline"), view.group.kept, current());
  showEdges();
}

function point(at) {
  view.at = Math.min(Math.max(at, 0), view.items.length - 1);
  showCards();
  current().card.scrollIntoView({ block: "nearest" });
}

function pick(item) {
  if (!view.picked.delete(item) && !isCandidate(item)) view.picked.add(item);
  showCards();
}

function describeBudget(members) {
  if (DATA.served) return DATA.hasAudio ? "" : "This run has no audio.";
  if (!DATA.chunks.length) return "This report holds no audio.";
  const lacking = members.filter((item) => !isAudible(item)).length;
  return lacking ? `This report lacks the sound of ${plural(lacking, "fragment")} here. pywordseg review RUN plays them all.` : "";
}

$("all").onclick = hearAll;
$("more").onclick = () => showCards(view.shown + 4 * CARDS_AT_ONCE);
$("timeline").onclick = (event) => {
  const away = view.items.map((item) => Math.abs(shareOfCorpus(item) - event.offsetX / event.target.clientWidth));
  point(away.indexOf(Math.min(...away)));
  hear([current()]);
};
