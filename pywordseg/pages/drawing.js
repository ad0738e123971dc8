// Spectrograms, the timeline, and the picture of a match.

const DEPTH_DB = 50;

const colour = (name) => getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();
const channels = (name) => {
  const digits = colour(name).slice(1);
  return digits.match(digits.length > 3 ? /../g : /./g).map((d) => parseInt(d.padEnd(2, d), 16));
};

// Paints strengths from 0 to 1, with the first row at the bottom.
function shade(canvas, width, height, strength) {
  Object.assign(canvas, { width, height });
  const [low, high, image] = [channels("card"), channels("accent"), new ImageData(width, height)];
  for (let y = 0; y < height; y++) {
    for (let x = 0; x < width; x++) {
      const share = Math.min(Math.max(strength(x, y), 0), 1);
      const at = 4 * ((height - 1 - y) * width + x);
      for (let c = 0; c < 3; c++) image.data[at + c] = low[c] + share * (high[c] - low[c]);
      image.data[at + 3] = 255;
    }
  }
  canvas.getContext("2d").putImageData(image, 0, 0);
  return canvas;
}

function drawSpectrogram(canvas, sound, start, end, width) {
  const levels = Array.from({ length: width }, (_, x) => spectrumAt(sound, start + ((end - start) * (x + 0.5)) / width).map((power) => 10 * Math.log10(power)));
  const peak = Math.max(...levels.map((column) => Math.max(...column)), -60);
  shade(canvas, width, BANDS, (x, y) => Math.max(1 + (levels[x][y] - peak) / DEPTH_DB, 0) ** 1.5);
}

function sharpPen(canvas, width, height) {
  Object.assign(canvas, { width: width * devicePixelRatio, height: height * devicePixelRatio });
  const pen = canvas.getContext("2d");
  pen.scale(devicePixelRatio, devicePixelRatio);
  return pen;
}

function stroke(pen, points, style, width = 1, dashes = []) {
  Object.assign(pen, { strokeStyle: style, lineWidth: width, lineJoin: "round" });
  pen.setLineDash(dashes);
  pen.beginPath();
  for (const [x, y] of points) pen.lineTo(x, y);
  pen.stroke();
}

const origins = [0];
for (const [, seconds] of DATA.recordings) origins.push(origins.at(-1) + seconds);
const shareOfCorpus = (fragment) => (origins[fragment.track] + fragment.start) / origins.at(-1);

function drawTimeline(canvas, members, current) {
  const [width, height] = [canvas.clientWidth, canvas.clientHeight];
  const pen = sharpPen(canvas, width, height);
  pen.fillStyle = colour("wash");
  pen.fillRect(0, 8, width, height - 16);
  for (const origin of origins.length < width / 8 ? origins : []) {
    const x = (width * origin) / origins.at(-1);
    stroke(pen, [[x, 8], [x, height - 8]], colour("page"), 2);
  }
  for (const fragment of [...members, current]) {
    const [x, reach] = [1 + (width - 2) * shareOfCorpus(fragment), fragment === current ? 0 : 5];
    stroke(pen, [[x, reach], [x, height - reach]], colour(reach ? "accent" : "warm"), 2);
  }
}

// Writes one side's transcripts along the x axis of a pen that may be turned.
function drawAxis(pen, axis, scale, outwards) {
  const at = (time) => (Math.min(Math.max(time, axis.start), axis.end) - axis.start) * scale;
  Object.assign(pen, { textAlign: "center", textBaseline: "middle" });
  [axis.phones, axis.words].forEach((tier, level) => {
    const y = outwards * (11 + 20 * level);
    Object.assign(pen, { fillStyle: colour(level ? "ink" : "faint"), font: `${level ? "600 13" : "10"}px system-ui` });
    for (const [start, end, label] of tier) {
      stroke(pen, [[at(start), y - 9], [at(start), y + 9]], colour("line"));
      if (at(end) - at(start) > 7) pen.fillText(label, (at(start) + at(end)) / 2, y, at(end) - at(start) - 1);
    }
  });
  const { recording } = fragments[axis.row];
  Object.assign(pen, { fillStyle: colour("faint"), font: "12px system-ui" });
  const y = outwards * (axis.words.length + axis.phones.length ? 52 : 14);
  pen.fillText(`${recording}, ${axis.start.toFixed(2)} to ${axis.end.toFixed(2)} s`, at(axis.end) / 2, y, at(axis.end));
}

function drawMatch(canvas, { axes, shape, cells, path, radius }) {
  const [spans, margin] = [axes.map((axis) => axis.end - axis.start), 64];
  const scale = 320 / Math.max(...spans);
  const [width, height] = spans.map((seconds) => seconds * scale);
  const pen = sharpPen(canvas, margin + width + 8, height + margin);
  canvas.style.width = `${margin + width + 8}px`;
  const distances = fromBase64(cells);
  const matrix = shade(document.createElement("canvas"), ...shape, (x, y) => (1 - distances[x * shape[1] + y] / 255) * 1.25);
  pen.translate(margin, height);
  pen.drawImage(matrix, 0, -height, width, height);
  drawAxis(pen, axes[0], scale, 1);
  pen.save();
  pen.rotate(-Math.PI / 2);
  drawAxis(pen, axes[1], scale, -1);
  pen.restore();
  stroke(pen, [[0, 0], [width, 0], [width, 1 - height], [0, 1 - height], [0, 0]], colour("line"));
  pen.clip();
  const leads = path.map(([x, y]) => y - x);
  const centre = leads.length ? (Math.min(...leads) + Math.max(...leads)) / 2 : 0;
  const count = radius ? Math.ceil(Math.max(...spans) / radius) : 0;
  for (let band = -count; band < count; band++) {
    const lead = (centre + (2 * band + 1) * radius) * scale;
    stroke(pen, [[0, -lead], [width, -lead - width]], colour("faint"), 1, [4, 4]);
  }
  const points = path.map(([x, y]) => [x * scale, -y * scale]);
  stroke(pen, points, colour("card"), 5);
  stroke(pen, points, colour("warm"), 2.5);
}
