"""The command that finds a spoken example."""

import sys
from pathlib import Path
from typing import Any

import click

import pywordseg

from . import options


@click.command()
@click.argument("query")
@click.argument("corpus", nargs=-1, required=True, type=options.PATH)
@click.option(
    "--top", type=click.IntRange(1), default=20, show_default=True, help="How many places to list."
)
@click.option("--preset", metavar="NAME", help="Use this preset's features.")
@options.features
@options.set_options
@options.selection
@options.threads
@options.as_json
def search(query: str, corpus: tuple[Path, ...], as_json: bool, **choices: Any) -> None:
    """Find a spoken example everywhere in a corpus, best first.

    QUERY is an audio file, RECORDING:START-END in seconds, RUN:CLUSTER or RUN:WORD. CORPUS is
    audio or a run.
    """
    from .tables import print_json, print_table

    hits = pywordseg.search(query, corpus, progress=sys.stderr.isatty(), **choices)
    if as_json:
        print_json({"hits": [hit._asdict() for hit in hits]})
    else:
        columns = ["rank>", "recording", "start>", "end>", "speaker", "distortion>"]
        print_table(columns, ((rank, *hit) for rank, hit in enumerate(hits, 1)))
