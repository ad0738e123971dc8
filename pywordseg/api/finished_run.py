"""What the commands that start from a finished run share."""

from collections.abc import Sequence

from ..corpus.gold import read_gold
from ..corpus.problems import report_problems
from ..corpus.selection import Selection
from ..corpus.texts import read_texts
from ..data import Alignment, Text
from ..errors import OptionError, Problem, some, warn
from ..plugin import registry
from ..plugin.protocols import Evaluator
from ..plugin.stage import Choice, Stage, validated
from ..results.labels import apply_labels
from ..results.reviewed import Reviewed
from ..results.run import Run, load_run
from ..stages import settings
from ..stages.settings import General
from .paths import Paths, StrPath, as_paths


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


def evaluators_of(
    earlier: Run | None, evaluators: Sequence[Choice], options: settings.Options, *other_stages: str
) -> tuple[Stage[Evaluator], ...]:
    """Configures the evaluators as the run had them, but for what is given now."""
    evaluators = [evaluators] if isinstance(evaluators, str) else evaluators
    recorded = earlier.record["options"]["evaluators"] if earlier else []
    used = {each["name"]: {k: v for k, v in each.items() if k != "name"} for each in recorded}
    if not evaluators:
        installed = {info.name for info in registry.plugins(kind="evaluators")}
        if missing := [name for name in used if name not in installed and ":" not in name]:
            warn(
                f"These evaluators of the run are not installed, and are left out: {some(missing)}."
            )
        default = registry.find("presets", settings.DEFAULT_PRESET).load().evaluators
        evaluators = [name for name in used if name not in missing] or default
    named = {
        name: used.get(name, {}) | options.get(name, {})
        for name in evaluators
        if isinstance(name, str)
    }
    stages = settings.configure_evaluators(evaluators, options | named)
    settings.require_stages(options, [*other_stages, *(stage.name for stage in stages)])
    return stages


def general_of(source: Run | None, **given: int | None) -> General:
    values = {"seed": source.record["options"]["seed"]} if source else {}
    values |= {name: value for name, value in given.items() if value is not None}
    return validated(General, values, "A run")


def reviewed(source: Run | StrPath, labels: Paths | None) -> Reviewed:
    """Applies the files that are given, or else the run's own, and says which."""
    return apply_labels(opened(source), None if labels is None else as_paths(labels))


def texts_of(run: Run, text: Paths) -> list[Text]:
    return [*run.texts, *read_texts(as_paths(text), run.corpus)]


def require_cluster(source: Reviewed, cluster: int) -> None:
    if cluster not in (clusters := source.lexicon.clusters):
        has = (
            f"the run has clusters 1 to {max(clusters)}" if clusters else "the run has no clusters"
        )
        gone = cluster in source.run.lexicon.clusters
        why = "the labels merge it into another, or reject all of it" if gone else has
        raise OptionError(f"There is no cluster {cluster}: {why}.")
