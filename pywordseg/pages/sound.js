// Gets and plays the audio: from the server, or from what the page holds.

const RATE = 16000;
const GAP_MS = 280;
const FADE = 0.004;
const MOST_DECODED = 200;
const decoded = new Map();
const held = Map.groupBy(DATA.held, ([track, channel]) => `${track} ${channel}`);
const player = { output: null, source: null, turn: 0, busy: false, all: false };

function fromBase64(text) {
  const characters = atob(text);
  const bytes = new Uint8Array(characters.length);
  for (let k = 0; k < bytes.length; k++) bytes[k] = characters.charCodeAt(k);
  return bytes;
}

// Gives the held stretch that has most room around an item.
function heldAround(item) {
  const room = ([, , first, last]) => Math.min(item.start - first, last - item.end);
  const best = held.get(`${item.track} ${item.channel}`)?.reduce((a, b) => (room(b) > room(a) ? b : a));
  return best && room(best) > -0.002 ? best : null;
}

const isAudible = (item) => (DATA.served ? DATA.hasAudio : Boolean(heldAround(item)));

function decode(name, bytes) {
  if (!decoded.has(name)) {
    if (decoded.size >= MOST_DECODED) decoded.delete(decoded.keys().next().value);
    decoded.set(name, bytes().then((data) => new OfflineAudioContext(1, 1, RATE).decodeAudioData(data)));
    decoded.get(name).catch(() => decoded.delete(name));
  }
  return decoded.get(name);
}

// Gives an item's sound from the time `first` to `last`. A time plus `shift` is one of the buffer.
async function soundOf(item) {
  const [first, last] = [Math.max(item.start - DATA.context, 0), Math.min(item.end + DATA.context, DATA.recordings[item.track][1])];
  if (DATA.served) {
    const path = `audio?${new URLSearchParams({ recording: item.track, channel: item.channel, start: first, end: last })}`;
    return { buffer: await decode(path, async () => (await ask(path)).arrayBuffer()), first, last, shift: -first };
  }
  const [, , from, to, chunk, shift] = heldAround(item);
  const buffer = await decode(chunk, async () => fromBase64(DATA.chunks[chunk]).buffer);
  return { buffer, first: Math.max(first, from), last: Math.min(last, to), shift };
}

function stop() {
  player.turn++;
  player.busy = false;
  player.source?.stop();
}

// Plays items in turn. mark(item, on) is told when each starts and ends.
async function play(queue, inContext, mark) {
  stop();
  const turn = player.turn;
  player.busy = true;
  const output = (player.output ??= new AudioContext());
  for (const item of queue) {
    if (turn !== player.turn) return;
    if (!isAudible(item) || (queue.length > 1 && isRejected(item))) continue;
    const { buffer, first, last, shift } = await soundOf(item);
    if (turn !== player.turn) return;
    const [start, end] = inContext ? [first, last] : [item.start, item.end];
    const [now, seconds, gain] = [output.currentTime, end - start, new GainNode(output)];
    gain.gain.setValueAtTime(0, now).linearRampToValueAtTime(1, now + FADE);
    gain.gain.setValueAtTime(1, now + Math.max(seconds - FADE, FADE)).linearRampToValueAtTime(0, now + seconds);
    const source = (player.source = new AudioBufferSourceNode(output, { buffer }));
    source.connect(gain).connect(output.destination);
    source.start(now, Math.max(start + shift, 0), seconds);
    mark(item, true);
    await new Promise((done) => (source.onended = done));
    mark(item, false);
    if (item !== queue.at(-1)) await new Promise((done) => setTimeout(done, GAP_MS));
  }
  if (turn === player.turn) player.busy = false;
}
