"""The tagging task of docs/figures.md, which tests and benchmarks/tagging.py share."""

from collections import defaultdict

import numpy as np

import pywordseg
from pywordseg.formats.table import format_csv
from pywordseg.spans import intersection_over_union

WORDS, EXAMPLES, SHORTEST = 30, 5, 0.3


def gold_tokens(corpus):
    tokens = defaultdict(list)
    for line in (corpus / "gold.wrd").read_text(encoding="utf-8").splitlines():
        recording, start, end, word = line.split(maxsplit=3)
        if word[0] != "<" and word != "SIL":
            tokens[word].append((recording, float(start), float(end)))
    return tokens


def halves(corpus, swapped=False):
    files = sorted(path for path in (corpus / "audio").rglob("*") if path.is_file())
    return (files[: len(files) // 2], files[len(files) // 2 :])[:: -1 if swapped else 1]


def task(corpus, known, table):
    """Writes the examples, from the recordings that are known, and gives each word's other
    tokens."""
    ids, random = {path.stem for path in known}, np.random.default_rng(0)
    rows, sought = [("recording", "start", "end", "label")], {}
    for word, tokens in sorted(gold_tokens(corpus).items(), key=lambda item: -len(item[1])):
        own = [token for token in tokens if token[0] in ids]
        is_long = np.mean([end - start for _, start, end in tokens]) >= SHORTEST
        if is_long and len(own) >= EXAMPLES and len(sought) < WORDS:
            rows += [(*own[k], word) for k in random.choice(len(own), EXAMPLES, replace=False)]
            sought[word] = [token for token in tokens if token[0] not in ids]
    table.write_text(format_csv(rows), encoding="utf-8")
    return sought


def scores(tagged, sought):
    """Gives precision, recall and F. A hit shares half of the joint span."""
    found = [(s.label, f) for s in pywordseg.show(tagged) for f in s.fragments]
    hits = sum(
        any(
            name == f.recording and intersection_over_union(span, (f.start, f.end)) >= 0.5
            for name, *span in sought[word]
        )
        for word, f in found
    )
    total = sum(map(len, sought.values()))
    return hits / max(len(found), 1), hits / total, 2 * hits / (len(found) + total)
