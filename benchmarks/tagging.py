"""Scores `tag` on thirty words. Usage: tagging.py PRESET CORPUS..."""

import sys
import tempfile
import time
from pathlib import Path

import pywordseg

sys.path.append(str(Path(__file__).parents[1] / "tests"))
import tagging_task


def timed(function, *arguments, **keywords):
    started = time.process_time()
    return function(*arguments, threads=1, **keywords), time.process_time() - started


print(
    "| Corpus | Precision | Recall | F | CPU s: run | tag | tag all clusters |\n" + "|---" * 7 + "|"
)
for corpus in map(Path, sys.argv[2:]):
    known, new = tagging_task.halves(corpus)
    with tempfile.TemporaryDirectory() as folder:
        sought = tagging_task.task(corpus, known, table := Path(folder, "examples.csv"))
        run, running = timed(pywordseg.run, known, preset=sys.argv[1], out=Path(folder, "run"))
        tagged, tagging_words = timed(pywordseg.tag, run.folder, new, labels=table)
        tagging_all = timed(pywordseg.tag, run.folder, new)[1]
    figures = [f"{score:.2f}" for score in tagging_task.scores(tagged, sought)]
    seconds = [f"{each:.1f}" for each in (running, tagging_words, tagging_all)]
    print("|", " | ".join([corpus.name, *figures, *seconds]), "|", flush=True)
