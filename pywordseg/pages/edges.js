// The current fragment in its context, with edges that can be dragged.

const NUDGE = 0.01;
const scope = { item: null, first: 0, last: 1, span: [0, 1] };

function placeHandles() {
  ["start", "end"].forEach((name, side) => {
    const handle = $(name);
    handle.style.left = `${(100 * (scope.span[side] - scope.first)) / (scope.last - scope.first)}%`;
    handle.setAttribute("aria-valuenow", scope.span[side].toFixed(3));
  });
  $("before").style.width = $("start").style.left;
  $("after").style.left = $("end").style.left;
  $("times").textContent = `${scope.span[0].toFixed(3)} to ${scope.span[1].toFixed(3)} s`;
}

async function showEdges() {
  const item = current();
  $("editor").style.visibility = isAudible(item) && !isCandidate(item) ? "" : "hidden";
  $("editor").hidden = !(DATA.served ? DATA.hasAudio : DATA.chunks.length);
  $("carry").disabled = !item.token || String([item.start, item.end]) === String(originOf(item.token)) || view.group.kept.length < 2;
  if (!isAudible(item)) return;
  // The picture stays still while an edge is moved in it.
  if (scope.item !== item || item.start < scope.first || item.end > scope.last) {
    const sound = await soundOf(item).catch(failToPlay);
    if (!sound || item !== current()) return;
    Object.assign(scope, { item, first: sound.first, last: sound.last });
    drawSpectrogram($("spectrogram"), sound, sound.first, sound.last, 480);
  }
  scope.span = [item.start, item.end];
  placeHandles();
}

function moveHandle(side, time) {
  const [low, high] = side ? [scope.span[0] + SHORTEST, scope.last] : [scope.first, scope.span[1] - SHORTEST];
  scope.span[side] = Math.min(Math.max(time, low), high);
  placeHandles();
}

function keepEdges() {
  const { item, span } = scope;
  if (item !== current() || String(span) === String([item.start, item.end])) return;
  edit(cutting(view.group, [[item, ...span]]));
  hear([current()]);
}

["start", "end"].forEach((name, side) => {
  const handle = $(name);
  handle.onpointerdown = (event) => handle.setPointerCapture(event.pointerId);
  handle.onpointermove = (event) => {
    const box = $("spectrogram").getBoundingClientRect();
    if (handle.hasPointerCapture(event.pointerId)) moveHandle(side, scope.first + ((event.clientX - box.left) / box.width) * (scope.last - scope.first));
  };
  handle.onlostpointercapture = () => (keepEdges(), handle.blur());
  handle.onkeydown = (event) => {
    const direction = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
    if (!direction) return;
    event.stopPropagation();
    event.preventDefault();
    moveHandle(side, scope.span[side] + direction * NUDGE);
    keepEdges();
  };
});

$("carry").onclick = async () => {
  const [model, group] = [current(), view.group];
  $("carry").disabled = true;
  const others = group.kept.filter((item) => item !== model);
  const spans = await carryEdges(model, others).catch(failToPlay);
  if (!spans) return;
  edit(cutting(model.group, spans.filter(([item]) => item.group === model.group)));
  notify(`Moved the edges of ${spans.length} of ${plural(others.length, "other fragment")}. Play all to check them, or undo.`);
};
