"""Finds a run's words in recordings."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any, Unpack

import numpy as np

from ...corpus.gold import restricted
from ...corpus.survey import Survey
from ...corpus.texts import annotated_texts, children_of
from ...data import Corpus, Ints, MatchGraph, Reals, Utterance
from ...errors import OutputError
from ...parallel.context import Context
from ...results.labels import carry_labels
from ...results.provenance import Journal
from ...results.reviewed import Reviewed
from ...results.run import Run
from ...stages.frontend.assemble import Speech
from ...stages.settings import Settings, resolve
from ...storage.checkpoints import Arrays, from_arrays
from ...storage.checksums import digest
from .. import heard, pipeline
from ..finished_run import gold_of, reviewed
from ..keywords import CorpusKeywords
from ..paths import Paths, StrPath, as_paths
from ..workspace import request_of, run_destination, working
from .batches import Batch, batches_of, tag_batch
from .reference import reference_of

STAGES = {"matcher": {"name": "tag"}, "clusterer": {"name": "tag"}}


def _star_graph(fragments: Ints, clusters: Ints, confidence: Reals) -> MatchGraph:
    """Links each token to its word's surest one."""
    order = np.lexsort((-confidence, clusters))
    best = order[np.searchsorted(clusters[order], clusters)]
    others = np.flatnonzero(best != np.arange(len(best)))
    edges = np.column_stack([best[others], others])
    return MatchGraph(fragments, edges, 1 - confidence[others], confidence[others])


def _assembled(source: Reviewed, sought: list[int], whole: Batch, results: Iterable[Arrays]) -> Run:
    listed: list[list[Any]] = []
    tokens, outlines = [np.zeros((0, 5))], []
    skipped = {str(path): why for path, why in whole.skipped.items()}
    for arrays in results:
        utterances, more = from_arrays(arrays)
        tokens.append(arrays["tokens"] + np.array([len(listed), 0, 0, 0, 0]))
        outlines.append(arrays["outlines"])
        listed += utterances
        skipped |= more
    recordings = tuple(r for r in whole.corpus.recordings if str(r.path) not in skipped)
    place = {recording.id: k for k, recording in enumerate(recordings)}
    table = np.concatenate(tokens)
    clusters = np.array(sought)[table[:, 3].astype(np.int64)]
    return Run(
        Corpus(recordings, tuple(Utterance(place[name], *rest) for name, *rest in listed)),
        _star_graph(table[:, :3].astype(np.int64), clusters, table[:, 4]),
        source.run.step,
        clusters,
        {"skipped": [{"path": path, "reason": why} for path, why in skipped.items()]},
        words={cluster: source.words[cluster] for cluster in sought if source.form(cluster)},
        outlines=np.concatenate(outlines) if outlines else None,
        token_confidence=table[:, 4].round(3),
    )


def _tagged(
    source: Reviewed, speech: Speech, whole: Batch, settings: Settings, context: Context
) -> Run:
    reference, batches = reference_of(source, speech), list(batches_of(whole))
    results = context.within(request_of((), settings), reference).blocks(
        "Tagging",
        tag_batch,
        (reference, settings),
        batches,
        sizes=[batch.corpus.speech_seconds for batch in batches],
        keys=[digest(batch.corpus) for batch in batches],
        threaded=len(batches) < 2 * context.threads,
    )
    return _assembled(source, reference.clusters, whole, results)


def _describing(run: Run, found: Survey, settings: Settings) -> Run:
    """Adds what a run records of its corpus."""
    record = {
        "options": settings.record() | STAGES,
        "annotations": pipeline.annotation_hashes(found),
        "children": children_of(found),
        "problems": [str(problem) for problem in found.problems],
    }
    texts = tuple(annotated_texts(found, run.corpus, settings.general))
    return replace(run, record=run.record | record, texts=texts)


def tag(
    source: Run | StrPath,
    corpus: Paths | None = None,
    *,
    out: StrPath | None = None,
    labels: Paths | None = None,
    audio: Paths = (),
    gold: Paths = (),
    force: bool = False,
    fresh: bool = False,
    progress: bool = False,
    scheduler: Any = None,
    **keywords: Unpack[CorpusKeywords],
) -> Run:
    """Finds a run's named words in recordings, or its clusters if none is named, as a new run.

    Args:
        source: A run or its folder.
        corpus: Folders or files of audio. The default is the run's own utterances.
        labels: Files of labels. The default is the run's labels.json.
        audio: Where the run's recordings are now, if they have moved and it kept no frames.

    The other arguments are those of `run`.
    """
    journal = Journal()
    with journal.stage("checks"):
        earlier = (words := reviewed(source, labels)).run
    if out and earlier.folder and Path(out).resolve() == earlier.folder.resolve():
        raise OutputError("Tagging would replace the run that it tags with. Choose another --out.")
    if corpus is None:
        heard.require_no_selection(keywords)
    used = earlier.record["options"]
    detection = {f"speech.{name}": value for name, value in used.get("speech", {}).items()}
    settings = heard.with_features_of(earlier, resolve({}, (), keywords, detection, None))
    inputs = None if corpus is None else pipeline.inputs_of(corpus, gold)
    request = request_of(inputs.corpus if inputs else (), settings)
    with (
        run_destination(out, force, fresh, request) as folder,
        working(settings.general, progress, folder, scheduler) as context,
    ):
        with journal.stage("features"):
            surveyed = inputs and pipeline.open_corpus(inputs, settings, context)
            speech = heard.speech_of(earlier, settings, context, audio)
        is_own = not surveyed or heard.has_all_of(earlier, surveyed.survey, settings)
        with journal.stage("matching"):
            whole = surveyed.survey if surveyed and not is_own else speech
            result = _tagged(words, speech, whole, settings, context)
        record = result.record | {
            "options": used | STAGES,
            "fingerprints": earlier.record.get("fingerprints", []),
            "annotations": earlier.record.get("annotations", []),
            "children": earlier.record.get("children", {}),
            "gold": pipeline.gold_hashes(as_paths(gold)),
        }
        result = replace(result, record=record, folder=folder, texts=earlier.texts)
        if is_own:
            kept = pipeline.frames_to_keep(speech, settings)
            result = replace(result, gold=gold_of(earlier, gold), frames=kept)
        elif surveyed:
            alignment = surveyed.gold and restricted(surveyed.gold, result.corpus, {})
            result = replace(_describing(result, surveyed.survey, settings), gold=alignment)
        carry_labels(words.word_list, result)
        scorers = pipeline.usable_evaluators(settings.evaluators, result.gold, asked=False)
        return pipeline.finish(result, [settings.features], scorers, journal, context)
