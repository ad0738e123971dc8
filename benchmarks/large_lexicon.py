"""Seconds and peak memory of clustering and scoring a made-up graph of 500,000 fragments.

Its words are Zipf-distributed, and the commonest has 20,000 tokens, with slips in its phones.
"""

import resource
import time

import numpy as np

import pywordseg
from pywordseg import Alignment, Corpus, MatchGraph, Recording, Run, Tier, Utterance

FRAGMENTS, LARGEST, PHONES, PER_UTTERANCE, PER_RECORDING = 500_000, 20_000, 6, 10, 5000
random = np.random.default_rng(0)
sizes = np.maximum(LARGEST // np.arange(1, FRAGMENTS), 3)
word = np.repeat(np.arange(len(sizes)), sizes)[:FRAGMENTS]
first, size = np.searchsorted(word, word), np.bincount(word)[word]
place = random.permutation(FRAGMENTS)
partners = (first + random.integers(size, size=(4, FRAGMENTS))).ravel()
partners[::50] = random.integers(FRAGMENTS, size=len(partners[::50]))
edges = place[np.column_stack([np.tile(np.arange(FRAGMENTS), 4), partners])]
edges = edges[edges[:, 0] != edges[:, 1]]
word = word[np.argsort(place)]

spelling = random.integers(40, size=(word.max() + 1, PHONES))[word]
slips = random.random(spelling.shape) < 0.3
spelling[slips] = random.integers(40, size=slips.sum())


def tier(labels, per_word):
    recording, nth = np.divmod(np.arange(len(labels)), PER_RECORDING * per_word)
    names = tuple(f"x{k}" for k in range(labels.max() + 1))
    return Tier(recording, nth * 0.6 / per_word, (nth + 1) * 0.6 / per_word, labels, names)


recordings = tuple(Recording(str(k)) for k in range(FRAGMENTS // PER_RECORDING))
starts = np.arange(0, PER_RECORDING, PER_UTTERANCE) * 0.6
utterances = tuple(Utterance(k, t, t + 6, "s") for k in range(len(recordings)) for t in starts)
utterance, nth = np.divmod(np.arange(FRAGMENTS), PER_UTTERANCE)
similarity = random.uniform(0.3, 1, len(edges))
graph = MatchGraph(
    np.column_stack([utterance, 60 * nth, 60 * nth + 60]), edges, 1 - similarity, similarity
)
gold = Alignment(
    tuple((r.id, "") for r in recordings), tier(word, 1), tier(spelling.ravel(), PHONES)
)
record = pywordseg.run().record
run = Run(Corpus(recordings, utterances), graph, 0.01, word + 1, record, gold)


def report(name, started, done):
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss >> 10
    largest = max(map(len, done.lexicon.clusters.values()))
    seconds = time.perf_counter() - started
    print(
        f"{name:18} {seconds:5.1f} s, peak so far {peak} MB, largest {largest}",
        done.record["cpu_seconds"],
        flush=True,
    )


started = time.perf_counter()
pywordseg.evaluate(run)
report("true clusters", started, run)
for name in ("leiden", "components", "newman-ratio", "newman-difference"):
    started = time.perf_counter()
    report(name, started, pywordseg.cluster(run, name))
