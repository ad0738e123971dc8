"""Clusters a run's matches again."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from ..errors import OptionError
from ..plugin.stage import Choice, configure, configure_as_recorded
from ..results.labels import apply_labels, carry_labels
from ..results.provenance import Journal
from ..results.run import Run
from ..stages import settings
from . import pipeline
from .finished_run import evaluators_of, general_of, gold_of, opened
from .paths import Paths, StrPath, as_paths
from .workspace import run_destination, working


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
    """Clusters a run's matches again, as a new run.

    Args:
        source: A run or its folder.
        clusterer: A plugin or its name. The default is the run's, with its options.
        evaluators: The default is the run's, with their options.
        gold: The default is the run's.

    The other arguments are those of `run`.
    """
    earlier, gold = opened(source), as_paths(gold)
    if earlier.token_confidence is not None:
        raise OptionError("A tagged run has words and no matches, so it cannot be clustered again.")
    # The new clusters may not be empty, as the old ones were.
    kept = [text for text in earlier.record["warnings"] if not text.startswith("No clusters")]
    journal = Journal(earlier.record | {"warnings": kept})
    staged, used = settings.by_stage(options or {}), earlier.record["options"]
    if clusterer is None:
        stage = configure_as_recorded("clusterers", used["clusterer"], staged.get("clusterer"))
    else:
        stage = configure("clusterers", clusterer, staged.get("clusterer", {}))
    scorers = evaluators_of(earlier, evaluators, staged, "clusterer")
    general = general_of(earlier, threads=threads, seed=seed)
    with run_destination(out, force, fresh) as folder, working(general, progress=False) as context:
        with journal.stage("clustering"):
            alignment = gold_of(earlier, gold)
            usable = pipeline.usable_evaluators(scorers, alignment, asked=bool(evaluators))
            result = pipeline.cluster(earlier, stage, context)
        changed = {
            "clusterer": stage.record(),
            "evaluators": [scorer.record() for scorer in scorers],
            "seed": general.seed,
        }
        record = earlier.record | {
            "options": used | changed,
            "gold": pipeline.gold_hashes(gold) or earlier.record["gold"],
        }
        result = replace(result, record=record, gold=alignment, folder=folder)
        carry_labels(apply_labels(earlier).word_list, result)
        return pipeline.finish(result, [stage], usable, journal, context)
