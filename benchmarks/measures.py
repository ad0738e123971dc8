"""How well each measure tracks its gold twin. Usage: measures.py PRESET CORPUS..."""

import re
import sys
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas

import pywordseg
from pywordseg import Corpus
from pywordseg.formats.table import format_csv

LEAST_MINUTES, PARTS = 1, 12


def by_session(run):
    """A speaker's folder is a session, unless the files' names tell sessions apart."""

    def moved(recording):
        session = re.match(r"[a-z]+_\d{8}-\d+|arctic_.|", recording.id)[0]
        return recording._replace(path=recording.path.parent / session / recording.path.name)

    corpus = Corpus(tuple(map(moved, run.corpus.recordings)), run.corpus.utterances)
    return pywordseg.measures(replace(run, corpus=corpus), "folder").to_pandas()


def with_isolated_words(corpus, preset):
    """Read sentences have almost none, so each part has more of its words cut out as utterances."""
    words = [line.split() for line in (corpus / "gold.wrd").read_text("utf-8").splitlines()]
    names, random = [*dict.fromkeys(word[0] for word in words)], np.random.default_rng(0)
    parts = {name: k * PARTS // len(names) for k, name in enumerate(names)}
    rows, was_cut = [], True
    for name, start, end, _ in words:
        is_cut = float(end) - float(start) > 0.25 and random.random() < 0.02 * parts[name]
        if is_cut or was_cut or rows[-1][0] != name:
            rows.append([name, start, end, f"part {parts[name]}"])
        rows[-1][2], was_cut = end, is_cut
    with tempfile.TemporaryDirectory() as folder:
        table = Path(folder, "turns.csv")
        table.write_text(format_csv([("recording", "start", "end", "speaker"), *rows]), "utf-8")
        run = pywordseg.run(
            corpus / "audio", preset=preset, segments=table, gold=corpus / "gold.wrd"
        )
    return pywordseg.measures(run, "speaker").to_pandas()


def report(rows, names):
    print(f"{len(rows)} rows\n| Measure | Spearman | Median | Gold's median |\n|---|---|---|---|")
    for name in names:
        own, gold = (rows[column].astype(float) for column in (name, f"gold_{name}"))
        agreement = own.corr(gold, "spearman")
        print(f"| {name} | {agreement:.2f} | {own.median():.3g} | {gold.median():.3g} |")


preset, corpora = sys.argv[1], [Path(name) for name in sys.argv[2:]]
runs = (pywordseg.run(c / "audio", preset=preset, gold=c / "gold.wrd") for c in corpora)
sessions = pandas.concat(map(by_session, runs), ignore_index=True)
report(
    sessions[sessions.minutes >= LEAST_MINUTES], [n for n in sessions if f"gold_{n}" in sessions]
)
report(with_isolated_words(corpora[0], preset), ["whole"])
