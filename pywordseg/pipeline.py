"""Wires the stages together, from audio to a finished run."""

import logging
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from . import contracts, output, run_folder, settings
from .clustering import cluster_groups, members_by_key, utterance_groups
from .context import Context, progress_bars
from .data import Alignment, Corpus, Frames, Ints, Lexicon, MatchGraph
from .errors import OptionError
from .gathering import gather
from .gold import gold_files, read_gold
from .interfaces import Evaluator, Matcher, Scores
from .journal import Journal
from .paths import Paths, StrPath, as_paths
from .run_folder import Run, save_run
from .settings import Choice, General, Settings, Stage
from .survey import Survey, file_hash, report, survey

DEMO = Path(__file__).parent / "demo"

log = logging.getLogger("pywordseg")


@contextmanager
def working(general: General, progress: bool) -> Iterator[Context]:
    # BLAS rounds differently on more threads, so parallel work goes over fixed blocks instead.
    with threadpool_limits(1, user_api="blas"), progress_bars(progress) as bars:
        yield Context(general.threads, general.seed, bars)


@contextmanager
def destination(out: StrPath | None, force: bool, fresh: bool) -> Iterator[Path | None]:
    """Claims the folder before the work starts, and leaves no empty one behind."""
    if out is None:
        yield None
        return
    existed = Path(out).exists() and not fresh
    folder = output.fresh_folder(Path(out)) if fresh else Path(out)
    try:
        with output.claimed(folder, run_folder.FILES, force):
            yield folder
    finally:
        if not existed:
            with suppress(OSError):
                folder.rmdir()


def usable_evaluators(
    evaluators: Sequence[Stage[Evaluator]], gold: Alignment | None, asked: bool
) -> list[Stage[Evaluator]]:
    """The evaluators that the gold is enough for. One that was asked for by name must be."""
    if gold is None:
        if asked:
            raise OptionError("An evaluator needs gold. Give it with --gold.")
        return []
    usable = []
    for stage in evaluators:
        needs = getattr(stage.plugin, "needs", None)
        if needs is None or len(getattr(gold, needs)):
            usable.append(stage)
        elif asked:
            raise OptionError(f"'{stage.name}' needs gold {needs}. Add them with --gold.")
        else:
            log.warning("The gold has no %s, so there is no '%s' score.", needs, stage.name)
    return usable


def score(
    evaluators: Sequence[Stage[Evaluator]], lexicon: Lexicon, gold: Alignment, context: Context
) -> Scores:
    return {stage.name: contracts.evaluate(stage, lexicon, gold, context) for stage in evaluators}


def _match(matcher: Stage[Matcher], frames: Frames, groups: Ints, context: Context) -> MatchGraph:
    parts = members_by_key(groups, int(groups.max(initial=-1)) + 1)
    # One bar at a time: the matcher's own for one group, and one over all for several.
    quiet = replace(context, bars=None)
    outer, inner = (context, quiet) if len(parts) > 1 else (quiet, context)
    graphs = []
    with outer.progress("Matching", len(frames.values)) as advance:
        for utterances in parts:
            part = frames.select(utterances)
            graph = contracts.match(matcher, part, inner)
            fragments = np.column_stack([utterances[graph.fragments[:, 0]], graph.fragments[:, 1:]])
            graphs.append(replace(graph, fragments=fragments))
            advance(len(part.values))
    return MatchGraph.join(graphs)


def _explain_if_empty(run: Run) -> None:
    counts = run.counts
    if not counts["utterances"]:
        seconds = sum(recording.duration for recording in run.corpus.recordings)
        log.warning(
            "No clusters: no speech was detected in %.2f s of audio. It is silent or too short; "
            "if it is faint speech, try --set speech.mode=1.",
            seconds,
        )
    elif not counts["matches"]:
        log.warning(
            "No clusters: nothing in %d utterance(s), %.1f s of speech, was heard twice. Add "
            "speech or loosen the matcher's options.",
            counts["utterances"],
            counts["speech_seconds"],
        )
    elif not counts["clusters"]:
        log.warning("No clusters: the clusterer joined none of the %d matches.", counts["matches"])


def finish(
    run: Run,
    stages: Sequence[Stage[Any]],
    evaluators: Sequence[Stage[Evaluator]],
    journal: Journal,
    context: Context,
) -> Run:
    """Scores a clustered run, and saves it if it has a folder."""
    with journal.stage("evaluation"):
        _explain_if_empty(run)
        scores = score(evaluators, run.lexicon, run.gold, context) if run.gold else None
    run = replace(run, scores=scores, record=run.record | journal.record([*stages, *evaluators]))
    if run.folder:
        save_run(run, run.folder)
    return run


def hashes(files: Iterable[Path]) -> list[dict[str, str]]:
    return [{"path": str(path.absolute()), "sha256": file_hash(path)} for path in files]


def look_over(
    paths: Sequence[Path],
    gold: Sequence[Path],
    chosen: Settings,
    context: Context,
    hashed: bool = True,
) -> tuple[Survey, Alignment | None]:
    found = survey(paths, chosen.general, chosen.speech, chosen.features.plugin, context, hashed)
    wanted = gold and found.corpus.recordings
    return found, read_gold(gold, found.corpus, chosen.general, found.problems) if wanted else None


def check(
    corpus: Paths,
    *,
    gold: Paths = (),
    features: Choice | None = None,
    options: Mapping[str, Any] | None = None,
    config: StrPath | None = None,
    **general: Any,
) -> Survey:
    """What `run` would hear and skip, and every problem, without decoding the audio."""
    chosen = settings.resolve({"features": features}, (), general, options or {}, config)
    with working(chosen.general, progress=False) as context:
        return look_over(as_paths(corpus), as_paths(gold), chosen, context, hashed=False)[0]


def run(
    corpus: Paths = (),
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
    **general: Any,
) -> Run:
    """Finds the recurring words in folders or files of audio; without any, in the bundled demo.

    `options` are keyed as for --set, as in {"matcher.window": 5}. Nothing is written without
    `out`. If that holds a run, `force` replaces it and `fresh` adds a number to the name.
    `general` is preset, group_by, threads, seed, and the fields of `Selection`.
    """
    journal = Journal()
    chosen = settings.resolve(
        {"features": features, "matcher": matcher, "clusterer": clusterer},
        evaluators,
        general,
        options or {},
        config,
    )
    paths, gold_paths = as_paths(corpus), as_paths(gold)
    with destination(out, force, fresh) as folder, working(chosen.general, progress) as context:
        with journal.stage("checks"):
            if not paths:
                log.warning("No corpus was given, so this is the bundled demo: synthetic speech.")
                paths, gold_paths = [DEMO], gold_paths or [DEMO]
            found, alignment = look_over(paths, gold_paths, chosen, context)
            report(found.problems, chosen.general.skip_bad)
            log.info("%s", found.describe())
            asked = bool(evaluators or chosen.general.evaluators)
            scorers = usable_evaluators(chosen.evaluators, alignment, asked)
        with journal.stage("features"):
            heard, frames, skipped = gather(found, chosen, context)
            frames = contracts.normalise(chosen.features, frames, context)
            if alignment and 0 < len(heard.recordings) < len(found.corpus.recordings):
                alignment = read_gold(gold_paths, heard, chosen.general, [])
        with journal.stage("matching"):
            chosen = replace(chosen, matcher=contracts.calibrate(chosen.matcher, frames, context))
            groups = utterance_groups(heard, chosen.general.group_by)
            graph, step = _match(chosen.matcher, frames, groups, context), frames.step
            del frames
        with journal.stage("clustering"):
            clusters = cluster_groups(chosen.clusterer, graph, groups, context)
        record = {
            "options": chosen.record(),
            "annotations": hashes({f: None for own in found.annotations.values() for f in own}),
            "gold": hashes(gold_files(gold_paths)),
            "skipped": [{"path": str(path), "reason": why} for path, why in skipped.items()],
            "problems": [str(problem) for problem in found.problems],
        }
        result = Run(heard, graph, step, clusters, record, alignment, folder=folder)
        stages: list[Stage[Any]] = [chosen.features, chosen.matcher, chosen.clusterer]
        return finish(result, stages, scorers, journal, context)


def listen(
    corpus: Paths,
    features: Choice | None = None,
    *,
    options: Mapping[str, Any] | None = None,
    **general: Any,
) -> tuple[Corpus, Frames]:
    """The first stage of `run` alone: the utterances of a corpus, and their features."""
    chosen = settings.resolve({"features": features}, (), general, options or {}, None)
    with working(chosen.general, progress=False) as context:
        found, _ = look_over(as_paths(corpus), (), chosen, context)
        report(found.problems, chosen.general.skip_bad)
        heard, frames, _ = gather(found, chosen, context)
        return heard, contracts.normalise(chosen.features, frames, context)
