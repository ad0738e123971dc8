"""Scores the default preset over seeds, and plots the strictness curve beside ZRTools' points.

python benchmarks/quality.py CORPORA docs/strictness.svg
"""

import sys
from functools import cache
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np

import pywordseg

# Coverage and NED at ZRTools' default setting, and at the one of nine that finds most words.
ZRTOOLS = {
    "ljspeech": [(0.238, 0.179), (0.443, 0.314)],
    "arctic-slt": [(0.529, 0.420), (0.490, 0.339)],
    "mboshi-kouarata": [(0.579, 0.268), (0.574, 0.345)],
    "manybabies-ids": [(0.019, 0.133)],
}
STRICTNESS = (0.2, 0.35, 0.5, 0.7, 1.0)
SEEDS = 4


@cache
def run(corpus: Path, strictness: float, seed: int) -> pywordseg.Run:
    gold = [corpus / "gold.phn", corpus / "gold.wrd"]
    options = {"matcher.strictness": strictness}
    return pywordseg.run(corpus / "audio", gold=gold, options=options, seed=seed)


def confidence(corpus: Path) -> str:
    purities = [
        summary.purity or 0 for summary in pywordseg.show(run(corpus, 0.5, 0), sort="confidence")
    ]
    quarters = [f"{np.mean(part):.2f}" for part in np.array_split(purities, 4)]
    return f"mean purity of each quarter of the clusters, by confidence: {' '.join(quarters)}"


def scores(corpus: Path, strictness: float = 0.5, seed: int = 0) -> list[float]:
    found = run(corpus, strictness, seed).scores
    assert found
    terms, words = found["zerospeech"], found["words"]
    row = [terms["coverage"], terms["ned"], terms["overlap"], terms["token"]["fscore"]]
    return [*row, words["tokens"], words["types"], words["across_speakers"]]


def main() -> None:
    plt.rcParams["svg.fonttype"] = "none"
    figure, panels = plt.subplots(1, 4, figsize=(11, 3), sharey=True, layout="constrained")
    print("coverage, NED, overlap, token F, words, types, across speakers: seed 0, least, most")
    for corpus in sorted(Path(sys.argv[1]).glob("*/audio")):
        seeds = np.array([scores(corpus.parent, seed=seed) for seed in range(SEEDS)]).round(3)
        rows = (row.tolist() for row in (seeds[0], seeds.min(0), seeds.max(0)))
        print(corpus.parent.name, *rows, confidence(corpus.parent), sep="\n  ", flush=True)
    for panel, (name, points) in zip(panels, ZRTOOLS.items(), strict=True):
        corpus = Path(sys.argv[1], name)
        curve = np.array([scores(corpus, s) for s in STRICTNESS])[:, :2]
        panel.plot(*curve.T, "o-", label="pywordseg, by strictness")
        for strictness, point in zip(STRICTNESS, curve, strict=True):
            panel.annotate(strictness, point, (4, -10), textcoords="offset points", fontsize=8)
        panel.plot(*np.transpose(points), "s", label="ZRTools")
        panel.set(title=name, xlabel="coverage", xlim=(0, 1), ylim=(0, 0.65))
    panels[0].set_ylabel("NED (lower is purer)")
    panels[0].legend(loc="upper left", frameon=False)
    figure.savefig(sys.argv[2], metadata={"Date": None})


if __name__ == "__main__":
    main()
