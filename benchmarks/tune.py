"""Scores other values of tuned constants and options, one change at a time.

python benchmarks/tune.py [--preset NAME] [--seeds N] --on CORPUS [--on ...] CHANGE...

A CORPUS is a folder with audio/, gold.phn and gold.wrd, or a text with its words marked. A CHANGE
is MODULE.CONSTANT=VALUE,VALUE..., as in seed_extend.linking.MISFIT=0.3,0.5, or an option, as in
matcher.strictness=0.3,0.7. Changes that are joined by + are made together.
"""

import argparse
import ast
import importlib
import logging
import pkgutil
from contextlib import ExitStack
from functools import cache
from itertools import product
from multiprocessing import Pool
from pathlib import Path
from unittest.mock import patch

import numpy as np

import pywordseg
from pywordseg.api import pipeline
from pywordseg.api.workspace import working
from pywordseg.stages.settings import resolve

MODULES = [each.name for each in pkgutil.walk_packages(pywordseg.__path__, "pywordseg.")]
COLUMNS = "words/types/across speakers, NED, coverage, token F, fragments without speech"


def settings_of(options: dict, seed: int = 0):
    return resolve({}, (), {"preset": arguments.preset, "threads": 1, "seed": seed}, options, None)


@cache
def extracted(corpus: Path):
    """The front end runs once, so its own constants are not reached."""
    inputs = pipeline.inputs_of(corpus / "audio", [corpus / "gold.phn", corpus / "gold.wrd"])
    with working((settings := settings_of({})).general, progress=False) as context:
        return pipeline.extract(pipeline.survey(inputs, settings, context), settings, context)


def speech_scores(corpus: Path, options: dict, seed: int) -> list[float]:
    (speech, gold), settings = extracted(corpus), settings_of(options, seed)
    with working(settings.general, progress=False) as context:
        run = pipeline.match(pipeline.normalise(speech, settings, context), gold, settings, context)
        lexicon = pipeline.cluster(run, settings.clusterer, context).lexicon
        scores = pipeline.score(settings.evaluators[1:], lexicon, gold, context)
    words, terms = scores["words"], scores["zerospeech"]
    row = [words[name] for name in ("tokens", "types", "across_speakers")]
    row += [terms["ned"], terms["coverage"], terms["token"]["fscore"], terms["without_speech"]]
    return [value or 0 for value in row]


def cell(corpus: Path, change: dict) -> str:
    options = {}
    with ExitStack() as stack:
        for name, value in change.items():
            module, _, constant = name.rpartition(".")
            if constant.isupper():
                [home] = [each for each in MODULES if each.endswith(f".{module}")]
                stack.enter_context(patch.object(importlib.import_module(home), constant, value))
            else:
                options[name] = value
        if corpus.is_file():
            return f"{pywordseg.segment(corpus, options=options).scores['token']['fscore']:.3f}"
        rows = [speech_scores(corpus, options, seed) for seed in range(arguments.seeds)]
    return "{:4.0f}/{:3.0f}/{:<4.0f} {:.3f} {:.2f} {:.3f} {:.3f}".format(*np.mean(rows, axis=0))


def changes(text: str) -> list[dict]:
    names, values = zip(*(part.split("=") for part in text.split("+")), strict=True)
    grid = product(*(ast.literal_eval(f"[{each}]") for each in values))
    return [dict(zip(names, point, strict=True)) for point in grid]


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--preset", default="default")
parser.add_argument("--seeds", type=int, default=1)
parser.add_argument("--on", type=Path, action="append", required=True)
parser.add_argument("changes", nargs="*")
arguments = parser.parse_args()
logging.disable()

if __name__ == "__main__":
    print(COLUMNS, *(corpus.name for corpus in arguments.on), sep=" | ")
    trials = [{}, *(change for text in arguments.changes for change in changes(text))]
    for corpus in filter(Path.is_dir, arguments.on):
        extracted(corpus)
    with Pool() as pool:
        waiting = [[pool.apply_async(cell, (c, change)) for c in arguments.on] for change in trials]
        for change, row in zip(trials, waiting, strict=True):
            label = " ".join(f"{name.rpartition('.')[2]}={value}" for name, value in change.items())
            print(*(each.get() for each in row), label or "as it is", sep=" | ", flush=True)
