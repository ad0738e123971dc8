"""Precision and time of `pywordseg search` beside librosa's subsequence DTW, on one thread.

Usage: search.py AUDIO GOLD.wrd

The queries are the first token of each word that has five or more tokens of 400 ms or more.
"""

import sys
import time
from collections import defaultdict
from pathlib import Path

import librosa
import numpy as np
from threadpoolctl import threadpool_limits

import pywordseg
from pywordseg.dtw.query import Ranker
from pywordseg.dtw.search import unit
from pywordseg.formats.phn import read_phn

TOP = 100
corpus, frames = pywordseg.listen(sys.argv[1])
utterances = defaultdict(list)
for first, utterance in zip(frames.offsets, corpus.utterances, strict=False):
    utterances[corpus.recordings[utterance.recording].id].append((first, utterance))
tokens, long = defaultdict(list), defaultdict(list)
for word in read_phn(Path(sys.argv[2])).intervals:
    for first, own in utterances[word.recording]:
        if own.start < (word.start + word.end) / 2 < own.end:
            times = np.clip([word.start, word.end], own.start, own.end) - own.start
            tokens[word.label].append(span := first + (times / frames.step).astype(np.int64))
            long[word.label] += [span] * (word.end - word.start >= 0.4)
queries = {word: spans[0] for word, spans in long.items() if len(spans) >= 5}


def average_precision(word, spans):
    """A place is right if it holds half of a token that no better place held."""

    def holds(span, token):
        return 2 * (min(span[1], token[1]) - max(span[0], token[0])) >= token[1] - token[0]

    left = [token for token in tokens[word] if token is not queries[word]]
    wanted, total = len(left), 0.0
    for rank, span in enumerate((s for s in spans if not holds(s, queries[word])), 1):
        if len(rest := [token for token in left if not holds(span, token)]) < len(left):
            left, total = rest, total + (wanted - len(rest)) / rank
    return total / wanted


ranker, vectors = Ranker(frames, len(frames), threads=1), unit(frames.values)


def ours(query):
    return ranker.rank([query], TOP).spans


def theirs(query):
    """Distances by one matrix product, and paths for the best ends alone."""
    cells = 1 - vectors[slice(*query)] @ vectors.T
    costs, steps = librosa.sequence.dtw(C=cells, subseq=True, backtrack=False, return_steps=True)
    ends, spans = costs[-1].copy(), []
    for _ in range(TOP):
        end = int(ends.argmin())
        path = librosa.sequence.dtw_backtracking(steps, subseq=True, start=end)
        spans.append((path[-1, 1], end + 1))
        ends[max(end - len(cells) // 2, 0) : end + len(cells) // 2] = np.inf
    return spans


seconds = {}
with threadpool_limits(1):
    for name, search in (("pywordseg", ours), ("librosa", theirs)):
        search(next(iter(queries.values())))
        started = time.perf_counter()
        found = {word: search(query) for word, query in queries.items()}
        seconds[name] = (time.perf_counter() - started) / len(queries)
        precision = np.mean([average_precision(word, spans) for word, spans in found.items()])
        print(f"{name:10} MAP {precision:.3f}  {1000 * seconds[name]:.1f} ms a query")
print(f"{len(queries)} queries; {seconds['librosa'] / seconds['pywordseg']:.1f} times as fast")
