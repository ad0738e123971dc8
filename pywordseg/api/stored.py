"""The commands that start from a finished run."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from ..corpus.gold import read_gold
from ..corpus.gold_files import gold_files
from ..corpus.problems import report_problems
from ..corpus.selection import Selection
from ..data import Alignment, Lexicon, Recording
from ..errors import InputError, OptionError, Problem, some, warn
from ..formats.class_file import class_file_names, read_class_file
from ..plugin import registry
from ..plugin.protocols import Evaluator, Scores
from ..results.labels import LABELS, apply_labels, read_labels
from ..results.provenance import Journal
from ..results.run import Run, load_run
from ..scoring.cluster_table import ClusterSummary, summarise
from ..stages import settings
from ..stages.clustering import cluster_groups, utterance_groups
from ..stages.settings import Choice, General, Stage
from .paths import Paths, StrPath, as_paths
from .pipeline import finish, hashes, score, usable_evaluators
from .workspace import run_destination, working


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
    report_problems(problems, selection.skip_bad, offer_skipping=False)
    return alignment


def _scoring(
    earlier: Run | None, evaluators: Sequence[Choice], options: settings.Options, *other_stages: str
) -> tuple[Stage[Evaluator], ...]:
    """Configures the evaluators as the run had them, but for what is given now."""
    recorded = earlier.record["options"]["evaluators"] if earlier else []
    used = {each["name"]: {k: v for k, v in each.items() if k != "name"} for each in recorded}
    if not evaluators:
        installed = {info.name for info in registry.plugins(kind="evaluators")}
        if missing := [name for name in used if name not in installed]:
            warn(
                f"These evaluators of the run are not installed, and are left out: {some(missing)}."
            )
        default = registry.find("presets", settings.DEFAULT_PRESET).load().evaluators
        evaluators = [name for name in used if name in installed] or default
    named = {
        name: used.get(name, {}) | options.get(name, {})
        for name in evaluators
        if isinstance(name, str)
    }
    stages = settings.configure_evaluators(evaluators, options | named)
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
    earlier, gold = opened(source), as_paths(gold)
    # The new clusters may not be empty, as the old ones were.
    kept = [text for text in earlier.record["warnings"] if not text.startswith("No clusters")]
    journal = Journal(earlier.record | {"warnings": kept})
    staged, used = settings.by_stage(options or {}), earlier.record["options"]
    values = dict(used["clusterer"]) if clusterer is None else {"name": clusterer}
    stage = settings.configure(
        "clusterers", values.pop("name"), values | staged.get("clusterer", {})
    )
    scorers = _scoring(earlier, evaluators, staged, "clusterer")
    general = _general(earlier, threads=threads, seed=seed)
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
    """Scores a run over its own recordings, or a ZeroSpeech class file over all of the gold."""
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
    stages = _scoring(earlier, evaluators, settings.by_stage(options or {}))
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
    return apply_labels(earlier, read_labels(path, earlier)) if path else earlier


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
