// Decodes and plays the embedded audio.

const RATE = 16000;
const GAP_MS = 280;
const FADE = 0.004;
const decoded = new Map();
let output = null;
let playing = null;
let turn = 0;

function fromBase64(text) {
  const characters = atob(text);
  const bytes = new Uint8Array(characters.length);
  for (let k = 0; k < bytes.length; k++) bytes[k] = characters.charCodeAt(k);
  return bytes;
}

// A fragment's chunk, and its own start and end there.
async function soundOf(fragment, margin = 0) {
  const [chunk, shift] = fragment.place;
  if (!decoded.has(chunk)) {
    const decoder = new OfflineAudioContext(1, 1, RATE);
    decoded.set(chunk, decoder.decodeAudioData(fromBase64(DATA.chunks[chunk]).buffer));
  }
  const last = DATA.recordings[fragment.track][1];
  return {
    buffer: await decoded.get(chunk),
    start: Math.max(Math.max(fragment.start - margin, 0) + shift, 0),
    end: Math.min(fragment.end + margin, last) + shift,
  };
}

function stop() {
  turn++;
  playing?.stop();
}

// Plays fragments in turn. mark(fragment, on) is told when each starts and ends.
async function play(queue, margin, mark) {
  stop();
  const own = turn;
  output ??= new AudioContext();
  for (const fragment of queue.filter((f) => f.place)) {
    const { buffer, start, end } = await soundOf(fragment, margin);
    if (own !== turn) return;
    const [now, seconds, gain] = [output.currentTime, end - start, new GainNode(output)];
    gain.gain.setValueAtTime(0, now).linearRampToValueAtTime(1, now + FADE);
    gain.gain.setValueAtTime(1, now + Math.max(seconds - FADE, FADE)).linearRampToValueAtTime(0, now + seconds);
    const source = (playing = new AudioBufferSourceNode(output, { buffer }));
    source.connect(gain).connect(output.destination);
    source.start(now, start, seconds);
    mark(fragment, true);
    await new Promise((done) => (source.onended = done));
    mark(fragment, false);
    await new Promise((done) => setTimeout(done, GAP_MS));
  }
}
