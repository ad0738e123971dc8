"""The `online` preset beside the exemplar learner at window 10, on one thread.

Usage: online.py CORPUS...   (each a folder with audio/ and gold.phn)
"""

import sys
import time
from pathlib import Path

import numpy as np
import soundfile

import pywordseg
from pywordseg.matchers.incremental_options import learn_from_all
from pywordseg.matchers.prototypes import CorpusLearner, Prototypes
from pywordseg.matchers.segdtw import SegmentalDtw

context = pywordseg.Context(threads=1)


def seconds(matcher, frames):
    started = time.process_time()
    matcher.match(frames, context)
    return time.process_time() - started


for folder in map(Path, sys.argv[1:]):
    _, frames = pywordseg.listen(folder / "audio", "mfcc-5ms")
    learner = CorpusLearner(Prototypes().memory(frames, context), frames)
    learn_from_all(learner, frames, context)
    times = np.min(
        [[seconds(m, frames) for m in (SegmentalDtw(), Prototypes())] for _ in range(5)], 0
    )
    for preset, cpu in zip(("mcinnes-goldwater", "online"), times, strict=True):
        run = pywordseg.run(folder / "audio", preset=preset, gold=folder / "gold.phn")
        exemplars = int(np.diff(run.graph.fragments[:, 1:]).sum())
        stored = learner.memory.stored_frames if preset == "online" else exemplars
        entropy = run.scores["entropy-reduction"]
        print(
            f"| {folder.name} | `{preset}` | {entropy['per_phone']:.3f} | {entropy['overlap']:.3f} "
            f"| {run.scores['zerospeech']['ned']:.3f} | {stored:,} | {cpu:.2f} |"
        )
    live, started = pywordseg.OnlineLearner(), time.process_time()
    for u in run.corpus.utterances:
        samples, rate = soundfile.read(run.corpus.recordings[u.recording].path, dtype="float32")
        live.hear(samples[int(u.start * rate) : int(u.end * rate)], rate)
    speed = run.corpus.speech_seconds / (time.process_time() - started)
    print(f"OnlineLearner, decoding included: {speed:.0f} times real time")
