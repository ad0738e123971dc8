"""Times `pywordseg.check` on 1,000 and 10,000 recordings, with 20 utterances each."""

import os
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import soundfile

import pywordseg

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
import annotating

TURNS = [(k * 0.4, k * 0.4 + 0.3, "MOT" if k % 2 else "CHI") for k in range(20)]
FORMS = {
    "cha": lambda name: annotating.chat(TURNS, name),
    "TextGrid": lambda name: annotating.textgrid(*annotating.speaker_tiers(TURNS)),
    "eaf": lambda name: annotating.eaf(TURNS, f'MEDIA_URL="file:///{name}.wav"'),
    "rttm": lambda name: annotating.rttm(TURNS, name),
    "csv": lambda name: annotating.table(TURNS, name),
}


def seconds(suffix, count):
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        soundfile.write(folder / "0.wav", np.zeros(64_000), 8000)
        for k in range(count):
            if k:
                os.link(folder / "0.wav", folder / f"{k}.wav")
            (folder / f"{k}.{suffix}").write_text(FORMS[suffix](str(k)))
        started = time.perf_counter()
        assert len(pywordseg.check(folder).corpus.utterances) == count * len(TURNS)
        return time.perf_counter() - started


for suffix in FORMS:
    seconds(suffix, 1)
    few, many = seconds(suffix, 1000), seconds(suffix, 10_000)
    print(f"{suffix:9} {few:5.2f} s  {many:5.2f} s  ratio {many / few:.1f}")
