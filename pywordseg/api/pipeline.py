"""Wires the stages together, from audio to a finished run."""

import logging
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from ..corpus.gold import read_gold, restricted
from ..corpus.gold_files import gold_files
from ..corpus.problems import report_problems
from ..corpus.survey import Survey, survey
from ..data import Alignment, Corpus, Frames, Lexicon
from ..errors import InputError, OptionError, counted, warn
from ..parallel.context import Context
from ..plugin import contracts
from ..plugin.protocols import Evaluator, Scores
from ..results.provenance import Journal
from ..results.run import Run, save_run
from ..stages import settings
from ..stages.clustering import cluster_groups, utterance_groups
from ..stages.frontend.assemble import Gathered, gather
from ..stages.matching import admit, match_groups
from ..stages.settings import Choice, Settings, Stage
from ..storage.checksums import file_hash
from .paths import Paths, StrPath, as_paths
from .workspace import run_destination, working

DEMO = Path(__file__).parents[1] / "demo"

log = logging.getLogger("pywordseg")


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
            warn(f"The gold has no {needs}, so there is no '{stage.name}' score.")
    return usable


def score(
    evaluators: Sequence[Stage[Evaluator]], lexicon: Lexicon, gold: Alignment, context: Context
) -> Scores:
    return {stage.name: contracts.evaluate(stage, lexicon, gold, context) for stage in evaluators}


def _explain_if_empty(run: Run) -> None:
    counts = run.counts
    if not counts["utterances"]:
        seconds = sum(recording.duration for recording in run.corpus.recordings)
        warn(
            f"No clusters: no speech was detected in {seconds:.2f} s of audio. It is silent or too "
            "short; if it is faint speech, try --set speech.mode=1."
        )
    elif not counts["matches"]:
        warn(
            f"No clusters: nothing in {counted(len(run.corpus.utterances), 'utterance')}, "
            f"{counts['speech_seconds']:.1f} s of speech, was heard twice. Add speech or loosen "
            "the matcher's options."
        )
    elif not counts["clusters"]:
        warn(f"No clusters: the clusterer joined none of the {counts['matches']} matches.")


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


def inputs(corpus: Paths | None, gold: Paths) -> tuple[list[Path], list[Path]]:
    if corpus is None:
        warn("No corpus was given, so this is the bundled demo: synthetic speech.")
        return [DEMO], as_paths(gold) or [DEMO]
    if not (paths := as_paths(corpus)):
        raise InputError("The corpus is an empty list. Give folders or files of audio.")
    return paths, as_paths(gold)


def request_of(paths: Sequence[Path], *chosen: Settings) -> object:
    """What makes two commands the same."""
    records = [each.record() | {"threads": 0} for each in chosen]
    return [path.absolute() for path in paths], records


def prepare(
    found: Survey, chosen: Settings, gold: Alignment | None, context: Context
) -> tuple[Gathered, Alignment | None]:
    """Gives normalised frames, and the gold of the speech that is used in the end."""
    gathered = gather(found, chosen, context)
    if gold and (gathered.copied or len(gathered.corpus.recordings) < len(found.corpus.recordings)):
        gold = restricted(gold, gathered.corpus, gathered.copied)
    frames = contracts.normalise(chosen.features, gathered.frames, context)
    return gathered._replace(frames=frames), gold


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
    **general: Any,
) -> Run:
    """Finds the recurring words in folders or files of audio; without any, in the bundled demo.

    `options` are keyed as for --set, as in {"matcher.window": 5}. Nothing is written without
    `out`. If that holds a run, `force` replaces it and `fresh` adds a number to the name.
    `scheduler` is a Dask Client, cluster or address. `general` is preset, group_by, shuffle,
    threads, seed, and the fields of `Selection`.
    """
    journal = Journal()
    chosen = settings.resolve(
        {"features": features, "matcher": matcher, "clusterer": clusterer},
        evaluators,
        general,
        options or {},
        config,
    )
    with journal.stage("checks"):
        paths, gold_paths = inputs(corpus, gold)
    with (
        run_destination(out, force, fresh, request_of(paths, chosen)) as folder,
        working(chosen.general, progress, folder, scheduler) as context,
    ):
        with journal.stage("checks"):
            found, alignment = look_over(paths, gold_paths, chosen, context)
            report_problems(found.problems, chosen.general.skip_bad)
            log.info("%s", found.describe())
            asked = bool(evaluators or chosen.general.evaluators)
            scorers = usable_evaluators(chosen.evaluators, alignment, asked)
            admit(chosen, found.corpus)
        with journal.stage("features"):
            (heard, frames, outlines, skipped, _), alignment = prepare(
                found, chosen, alignment, context
            )
        with journal.stage("matching"):
            groups = utterance_groups(heard, chosen.general.group_by)
            settled, graph = match_groups(chosen, frames, groups, context)
            chosen, step = replace(chosen, matcher=settled), frames.step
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
        result = Run(
            heard, graph, step, clusters, record, alignment, folder=folder, outlines=outlines
        )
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
        report_problems(found.problems, chosen.general.skip_bad)
        return prepare(found, chosen, None, context)[0][:2]
