"""Scores a run or a class file."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from ..data import Alignment, Lexicon, Recording
from ..errors import InputError, OptionError, some
from ..formats.class_file import class_file_names, read_class_file
from ..plugin.protocols import Scores
from ..plugin.stage import Choice
from ..results.run import Run
from ..stages import settings
from . import pipeline
from .finished_run import evaluators_of, general_of, gold_of, opened
from .paths import Paths, StrPath
from .workspace import working


def _with_gold_names(lexicon: Lexicon, gold: Alignment, path: Path) -> Lexicon:
    """A class file spells a name that has spaces without them."""
    known = dict.fromkeys(recording for recording, _ in gold.tracks)
    names = {spelled: name for name, spelled in class_file_names(known).items()}
    ids = [r.id if r.id in known else names.get(r.id, r.id) for r in lexicon.corpus.recordings]
    if unknown := [name for name in ids if name not in known]:
        raise InputError(
            f"{path} names recordings that have no gold: {some(unknown, 3)}. "
            f"The gold has {some(known, 3)}."
        )
    return replace(lexicon, corpus=replace(lexicon.corpus, recordings=tuple(map(Recording, ids))))


def evaluate(
    source: Run | StrPath,
    gold: Paths = (),
    *,
    silences: Sequence[str] = (),
    evaluators: Sequence[Choice] = (),
    options: Mapping[str, Any] | None = None,
    threads: int | None = None,
    seed: int | None = None,
) -> Scores:
    """Scores a run over its own recordings, or a ZeroSpeech class file over all of the gold.

    Args:
        source: A run, its folder, or a class file.
        gold: The default is the run's.
        silences: The labels that mean silence in `gold`.
        evaluators: The default is the run's, with their options.
        options: The evaluators' options, as in {"entropy-reduction.smoothing": 1}.
    """
    if not isinstance(source, Run) and Path(source).is_file():
        earlier, lexicon = None, read_class_file(Path(source))
        alignment = gold_of(None, gold, silences)
        if alignment:
            lexicon = _with_gold_names(lexicon, alignment, Path(source))
    else:
        earlier = opened(source)
        lexicon, alignment = earlier.lexicon, gold_of(earlier, gold, silences)
    if alignment is None:
        raise OptionError("There is no gold to score against. Give it with --gold.")
    stages = evaluators_of(earlier, evaluators, settings.by_stage(options or {}))
    with working(general_of(earlier, threads=threads, seed=seed), progress=False) as context:
        usable = pipeline.usable_evaluators(stages, alignment, bool(evaluators))
        return pipeline.score(usable, lexicon, alignment, context)
