"""Finds the recurring words in a corpus."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, Unpack

from ..corpus.texts import annotated_texts, children_of
from ..plugin.stage import Choice, Stage
from ..results.provenance import Journal
from ..results.run import Run
from ..stages.estimate import announce
from ..stages.settings import resolve
from . import pipeline
from .keywords import RunKeywords
from .paths import Paths, StrPath
from .workspace import request_of, run_destination, working


def run(
    corpus: Paths | None = None,
    *,
    out: StrPath | None = None,
    features: Choice | None = None,
    matcher: Choice | None = None,
    clusterer: Choice | None = None,
    evaluators: Sequence[Choice] = (),
    options: Mapping[str, Any] | None = None,
    config: StrPath | None = None,
    gold: Paths = (),
    force: bool = False,
    fresh: bool = False,
    progress: bool = False,
    scheduler: Any = None,
    **keywords: Unpack[RunKeywords],
) -> Run:
    """Finds the recurring words in a corpus.

    Args:
        corpus: Folders or files of audio. The default is the bundled demo.
        out: The run folder. Nothing is written without it.
        features: A plugin, or its name, in place of the preset's.
        matcher: The same for the matcher.
        clusterer: The same for the clusterer.
        evaluators: The same for the evaluators.
        options: Plugins' options, keyed as for --set, as in {"matcher.window": 5}.
        config: A TOML file of options.
        gold: Timed words or phones to score against.
        force: Replace the run that `out` holds.
        fresh: Add a number to the name of `out` if it is taken.
        progress: Show progress bars.
        scheduler: A Dask Client, cluster or address.
    """
    journal, choices = Journal(), {"features": features, "matcher": matcher, "clusterer": clusterer}
    settings = resolve(choices, evaluators, keywords, options or {}, config)
    with journal.stage("checks"):
        inputs = pipeline.inputs_or_demo(corpus, gold)
    with (
        run_destination(out, force, fresh, request_of(inputs.corpus, settings)) as folder,
        working(settings.general, progress, folder, scheduler) as context,
    ):
        with journal.stage("checks"):
            found, _ = surveyed = pipeline.open_corpus(inputs, settings, context)
            asked = bool(evaluators or settings.general.evaluators)
            scorers = pipeline.usable_evaluators(settings.evaluators, surveyed.gold, asked)
            pipeline.admit(surveyed, settings)
            announce(found.corpus, bool(found.to_detect), settings, context)
        with journal.stage("features"):
            speech, alignment = pipeline.extract(surveyed, settings, context)
            kept, skipped = pipeline.frames_to_keep(speech, settings), speech.skipped
            speech = pipeline.normalise(speech, settings, context)
        with journal.stage("matching"):
            result = pipeline.match(speech, alignment, settings, context)
            del speech
        with journal.stage("clustering"):
            result = pipeline.cluster(result, settings.clusterer, context)
        pipeline.suggest_preset(result, settings)
        record = result.record | {
            "fingerprints": pipeline.fingerprints(result, settings),
            "annotations": pipeline.annotation_hashes(found),
            "children": children_of(found),
            "gold": pipeline.gold_hashes(inputs.gold),
            "skipped": [{"path": str(path), "reason": why} for path, why in skipped.items()],
            "problems": [str(problem) for problem in found.problems],
        }
        texts = tuple(annotated_texts(found, result.corpus, settings.general))
        stages: list[Stage[Any]] = [settings.features, settings.matcher, settings.clusterer]
        result = replace(result, record=record, folder=folder, frames=kept, texts=texts)
        return pipeline.finish(result, stages, scorers, journal, context)
