// Spectra, and the alignment that carries one token's edges to another.

const WINDOW = 128;
const BANDS = 44;
const HOP = 0.01;
const CEPSTRA = 10;
// A carried edge is sought within this many seconds of where it is.
const CARRY_REACH = 0.35;
const SHORTEST = 0.03;

// A short window and so few bands need no FFT.
const WAVES = Array.from({ length: BANDS }, (_, band) =>
  [Math.cos, Math.sin].map((wave) =>
    Float32Array.from({ length: WINDOW }, (_, n) =>
      Math.sin((Math.PI * n) / WINDOW) ** 2 * wave((2 * Math.PI * n * (band + 1)) / WINDOW))));

// Gives each band's power at a time of the recording.
function spectrumAt({ buffer, shift }, time) {
  const [samples, first] = [buffer.getChannelData(0), Math.round((time + shift) * RATE) - WINDOW / 2];
  const piece = new Float32Array(WINDOW);
  for (let n = 0; n < WINDOW; n++) piece[n] = (samples[first + n] ?? 0) - 0.95 * (samples[first + n - 1] ?? 0);
  return WAVES.map(([cosine, sine]) => {
    let [real, imaginary] = [0, 0];
    for (let n = 0; n < WINDOW; n++) {
      real += piece[n] * cosine[n];
      imaginary += piece[n] * sine[n];
    }
    return real * real + imaginary * imaginary + 1e-12;
  });
}

// Gives cepstra on a scale like the mel scale, standardised over the item and its context.
function cepstraOf(sound) {
  const count = Math.floor((sound.last - sound.first) / HOP);
  // Three windows together span a pitch period or two.
  const power = Array.from({ length: count }, (_, k) =>
    [-0.004, 0, 0.004].map((lag) => spectrumAt(sound, sound.first + (k + 0.5) * HOP + lag)).reduce((a, b) => a.map((p, band) => p + b[band])));
  const floor = power.flat().reduce((a, b) => a + b) / (count * BANDS * 1000);
  const mel = (band) => Math.log1p(band / 5.6) / Math.log1p(BANDS / 5.6);
  const columns = Array.from({ length: CEPSTRA }, (_, order) => {
    const weights = WAVES.map((_, band) => (mel(band + 1) - mel(band)) * Math.cos(Math.PI * order * mel(band + 0.5)));
    const values = power.map((bands) => bands.reduce((sum, p, band) => sum + weights[band] * Math.log(p + floor), 0));
    const mean = values.reduce((a, b) => a + b) / count;
    const spread = Math.sqrt(values.reduce((sum, v) => sum + (v - mean) ** 2, 1e-9) / count);
    return values.map((value) => (value - mean) / spread);
  });
  return power.map((_, k) => columns.map((column) => column[k]));
}

// Subsequence DTW, with slopes from a half to two. Gives the frames of `speech` that fit best.
function bestFit(template, speech, mayStart, mayEnd) {
  const distance = (a, b) => Math.sqrt(a.reduce((sum, value, k) => sum + (value - b[k]) ** 2, 0));
  const costs = template.map((a) => speech.map((b) => distance(a, b)));
  const paths = [costs[0].map((cost, j) => [mayStart(j) ? cost : Infinity, j])];
  for (let i = 1; i < template.length; i++) {
    paths.push(costs[i].map((cost, j) => {
      const steps = [[paths[i - 1][j - 1], cost], [paths[i - 1][j - 2], (cost + costs[i][j - 1]) / 2], [paths[i - 2]?.[j - 1], cost + costs[i - 1][j]]];
      return steps.reduce((best, [from, more]) => (from && from[0] + more < best[0] ? [from[0] + more, from[1]] : best), [Infinity, j]);
    }));
  }
  const [cost, start, end] = paths.at(-1).map((path, j) => [mayEnd(j) ? path[0] : Infinity, path[1], j + 1]).reduce((a, b) => (b[0] < a[0] ? b : a));
  return cost < Infinity ? [start, end] : null;
}

// Gives each other item the edges that align with those of the model that were moved.
async function carryEdges(model, others) {
  const sound = await soundOf(model);
  const frameAt = (own, time) => Math.max(Math.round((time - own.first) / HOP), 0);
  const template = cepstraOf(sound).slice(frameAt(sound, model.start), frameAt(sound, model.end));
  const spans = [];
  for (const item of others.filter(isAudible)) {
    const own = await soundOf(item);
    const timeOf = (frame) => own.first + frame * HOP;
    const near = (edge) => (frame) => Math.abs(timeOf(frame) - edge) < CARRY_REACH;
    const fit = template.length && bestFit(template, cepstraOf(own), near(item.start), near(item.end));
    if (!fit) continue;
    const start = model.start === originOf(model.token)[0] ? item.start : timeOf(fit[0]);
    const end = model.end === originOf(model.token)[1] ? item.end : timeOf(fit[1]);
    if (end - start >= SHORTEST) spans.push([item, start, end]);
  }
  return spans;
}
