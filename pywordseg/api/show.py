"""Describes a run's clusters."""

from dataclasses import replace
from typing import Literal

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
    sort: Literal["rank", "confidence"] = "rank",
) -> list[ClusterSummary]:
    """Describes a run's clusters, best first.

    Args:
        source: A run or its folder.
        cluster: Describe this one alone.
        gold: The default is the run's.
        labels: A file that the report saved. The default is the run's labels.json.
        top: Describe this many.
        sort: By rank, large clusters come first, and by confidence, pure ones.
    """
    earlier = reviewed(source, labels)
    if cluster is not None:
        require_cluster(earlier, cluster)
    wanted = list(earlier.lexicon.clusters) if cluster is None else [cluster]
    if sort == "confidence":
        wanted.sort(key=lambda number: -earlier.confidence[number])
    summaries = summarise(earlier.lexicon, gold_of(earlier, gold), wanted[:top])
    return [
        replace(
            s,
            label=earlier.labels.get(s.cluster),
            confidence=round(float(earlier.confidence[s.cluster]), 3),
        )
        for s in summaries
    ]
