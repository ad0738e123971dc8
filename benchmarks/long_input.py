"""Makes long input from real speech, played at many speeds so that no stretch comes twice.

Usage: long_input.py OUT HOURS RATE FILES AUDIO_FOLDER...

It writes FILES FLAC files of HOURS in all.
"""

import sys
from itertools import count
from pathlib import Path

import numpy as np
import soundfile
import soxr

out, hours, rate, files = Path(sys.argv[1]), float(sys.argv[2]), *map(int, sys.argv[3:5])
sources = sorted(file for folder in sys.argv[5:] for file in Path(folder).rglob("*.flac"))
order = np.random.default_rng(0).permutation(len(sources))


def clips():
    for lap in count():
        speed = 0.8 + 0.4 * ((lap + 1) * 0.618 % 1)
        for k in order:
            samples, own_rate = soundfile.read(sources[k], dtype="float32")
            yield 0.7 * soxr.resample(samples, own_rate * speed, rate, "LQ")


out.mkdir(parents=True)
stream = clips()
for number in range(files):
    with soundfile.SoundFile(out / f"{number}.flac", "w", rate, 1, compression_level=0) as file:
        while file.frames < hours * 3600 * rate / files:
            file.write(next(stream))
