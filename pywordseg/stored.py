"""The commands that start from a finished run."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from . import registry, settings
from .clustering import cluster_groups, utterance_groups
from .data import Alignment
from .errors import InputError, OptionError, some
from .formats.class_file import read_class_file
from .formats.document import Problem
from .gold import gold_files, read_gold
from .interfaces import Evaluator, Scores
from .journal import Journal
from .labels import LABELS, apply_labels, read_labels
from .paths import Paths, StrPath, as_paths
from .pipeline import finish, hashes, score, usable_evaluators
from .run_folder import Run, load_run
from .selection import Selection
from .settings import Choice, General, Stage
from .summary import ClusterSummary, summarise
from .survey import report
from .workplace import run_destination, working


def opened(source: Run | StrPath) -> Run:
    return source if isinstance(source, Run) else load_run(source)


def gold_of(source: Run | None, gold: Paths, silences: Sequence[str] = ()) -> Alignment | None:
    """New gold, read as the run read its annotations, or else the run's own."""
    if not (paths := as_paths(gold)):
        return source.gold if source else None
    used = source.record["options"] if source else {}
    values = {name: used[name] for name in Selection.model_fields if name in used}
    selection = Selection(**values | ({"silences": silences} if silences else {}))
    problems: list[Problem] = []
    alignment = read_gold(paths, source.corpus if source else None, selection, problems)
    report(problems, selection.skip_bad, offer_skipping=False)
    return alignment


def _scoring(
    evaluators: Sequence[Choice], options: settings.Options, *other_stages: str
) -> tuple[Stage[Evaluator], ...]:
    default = registry.find("presets", settings.DEFAULT_PRESET).load().evaluators
    stages = settings.configure_evaluators(evaluators or default, options)
    settings.require_stages(options, [*other_stages, *(stage.name for stage in stages)])
    return stages


def _general(source: Run | None, **given: int | None) -> General:
    values = {"seed": source.record["options"]["seed"]} if source else {}
    values |= {name: value for name, value in given.items() if value is not None}
    return settings.validated(General, values, "A run")


def cluster(
    source: Run | StrPath,
    clusterer: Choice | None = None,
    *,
    out: StrPath | None = None,
    evaluators: Sequence[Choice] = (),
    options: Mapping[str, Any] | None = None,
    gold: Paths = (),
    threads: int | None = None,
    seed: int | None = None,
    force: bool = False,
    fresh: bool = False,
) -> Run:
    """Clusters a run's matches again, as a new run. By default it keeps the run's clusterer, with
    its options, and the run's gold."""
    journal, earlier = Journal(), opened(source)
    staged, used = settings.by_stage(options or {}), earlier.record["options"]
    values = dict(used["clusterer"]) if clusterer is None else {"name": clusterer}
    stage = settings.configure(
        "clusterers", values.pop("name"), values | staged.get("clusterer", {})
    )
    scorers = _scoring(evaluators, staged, "clusterer")
    general = _general(earlier, threads=threads, seed=seed)
    journal.cpu_seconds |= earlier.record["cpu_seconds"]
    with run_destination(out, force, fresh) as folder, working(general, progress=False) as context:
        with journal.stage("clustering"):
            alignment = gold_of(earlier, gold)
            usable = usable_evaluators(scorers, alignment, asked=bool(evaluators))
            groups = utterance_groups(earlier.corpus, used["group_by"])
            clusters = cluster_groups(stage, earlier.graph, groups, context)
        changed = {
            "clusterer": stage.record(),
            "evaluators": [scorer.record() for scorer in scorers],
            "seed": general.seed,
        }
        record = earlier.record | {
            "options": used | changed,
            "gold": hashes(gold_files(as_paths(gold))) or earlier.record["gold"],
        }
        result = replace(earlier, clusters=clusters, record=record, gold=alignment, folder=folder)
        return finish(result, [stage], usable, journal, context)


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
    """Scores a run over its own recordings, or a ZeroSpeech class file over all of the gold."""
    stages = _scoring(evaluators, settings.by_stage(options or {}))
    if not isinstance(source, Run) and Path(source).is_file():
        earlier, lexicon = None, read_class_file(Path(source))
        alignment = gold_of(None, gold, silences)
        known = {recording for recording, _ in alignment.tracks} if alignment else None
        if known and (unknown := [r.id for r in lexicon.corpus.recordings if r.id not in known]):
            raise InputError(
                f"{source} names recordings that have no gold: {some(unknown, 3)}. "
                f"The gold has {some(sorted(known), 3)}."
            )
    else:
        earlier = opened(source)
        lexicon, alignment = earlier.lexicon, gold_of(earlier, gold, silences)
    if alignment is None:
        raise OptionError("There is no gold to score against. Give it with --gold.")
    with working(_general(earlier, threads=threads, seed=seed), progress=False) as context:
        return score(
            usable_evaluators(stages, alignment, bool(evaluators)), lexicon, alignment, context
        )


def labels_file(run: Run, labels: StrPath | None) -> Path | None:
    """The one that is given, or else the one in the run's folder."""
    if labels is None and run.folder and (run.folder / LABELS).exists():
        return run.folder / LABELS
    return None if labels is None else Path(labels)


def reviewed(source: Run | StrPath, labels: StrPath | None) -> Run:
    path = labels_file(earlier := opened(source), labels)
    return apply_labels(earlier, read_labels(path)) if path else earlier


def require_cluster(run: Run, cluster: int) -> None:
    if cluster not in (clusters := run.lexicon.clusters):
        has = f"clusters 1 to {max(clusters)}" if clusters else "no clusters"
        raise OptionError(f"There is no cluster {cluster}: the run has {has}.")


def show(
    source: Run | StrPath,
    cluster: int | None = None,
    *,
    gold: Paths = (),
    labels: StrPath | None = None,
    top: int | None = None,
) -> list[ClusterSummary]:
    """Describes a run's clusters, best first: all, the `top` few, or one."""
    earlier = reviewed(source, labels)
    if cluster is not None:
        require_cluster(earlier, cluster)
    wanted = list(earlier.lexicon.clusters)[:top] if cluster is None else [cluster]
    summaries = summarise(earlier.lexicon, gold_of(earlier, gold), wanted)
    return [replace(each, label=earlier.labels.get(each.cluster)) for each in summaries]
