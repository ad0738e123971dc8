"""Describes a run's clusters."""

from dataclasses import replace

from ..results.run import Run
from ..scoring.cluster_table import ClusterSummary, summarise
from .finished_run import gold_of, require_cluster, reviewed
from .paths import Paths, StrPath


def show(
    source: Run | StrPath,
    cluster: int | None = None,
    *,
    gold: Paths = (),
    labels: StrPath | None = None,
    top: int | None = None,
) -> list[ClusterSummary]:
    """Describes a run's clusters, best first.

    Args:
        source: A run or its folder.
        cluster: Describe this one alone.
        gold: The default is the run's.
        labels: A file that the report saved. The default is the run's labels.json.
        top: Describe this many.
    """
    earlier = reviewed(source, labels)
    if cluster is not None:
        require_cluster(earlier, cluster)
    wanted = list(earlier.lexicon.clusters)[:top] if cluster is None else [cluster]
    summaries = summarise(earlier.lexicon, gold_of(earlier, gold), wanted)
    return [replace(each, label=earlier.labels.get(each.cluster)) for each in summaries]
