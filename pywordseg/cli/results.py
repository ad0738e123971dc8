"""The commands that read a run."""

from dataclasses import asdict
from pathlib import Path
from typing import Any

import click

import pywordseg

from . import options


@click.command()
@click.argument("source", metavar="RUN|FILE.class", type=options.PATH)
@options.gold
@options.silences
@options.evaluators
@options.set_options
@options.threads
@options.seed
@options.as_json
def evaluate(source: Path, as_json: bool, **choices: Any) -> None:
    """Score a run or a ZeroSpeech class file against gold."""
    from .tables import print_json, print_scores

    (print_json if as_json else print_scores)(pywordseg.evaluate(source, **choices))


@click.command()
@click.argument("source", metavar="RUN", type=options.PATH)
@click.argument("cluster", type=int, required=False)
@options.gold
@click.option("--top", type=click.IntRange(1), help="Only this many clusters.  [default: all]")
@options.as_json
def show(source: Path, cluster: int | None, as_json: bool, **choices: Any) -> None:
    """List a run's clusters, best first, or one cluster's fragments."""
    from .tables import print_clusters, print_fragments, print_json

    summaries = pywordseg.show(source, cluster, **choices)
    if as_json:
        print_json({"clusters": [asdict(summary) for summary in summaries]})
    elif cluster is None:
        print_clusters(summaries)
    else:
        print_fragments(summaries[0])
