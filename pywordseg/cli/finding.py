"""The commands that write a run folder."""

import sys
from pathlib import Path
from typing import Any

import click

import pywordseg

from . import options


def _import_igraph() -> None:
    """Where matplotlib is installed, igraph imports it, which takes longer than a short run."""
    if "matplotlib" not in sys.modules:
        sys.modules["matplotlib"] = None  # type: ignore[assignment]
        try:
            import igraph  # noqa: F401
        finally:
            del sys.modules["matplotlib"]


@click.command()
@click.argument("corpus", nargs=-1, type=options.PATH)
@click.option("--out", type=options.PATH, help="The run folder.  [default: a new one in runs/]")
@click.option("--preset", metavar="NAME", help="A named set of plugins and options.")
@options.features
@click.option("--matcher", metavar="NAME", help="The matcher to use.")
@options.clusterer
@options.evaluators
@options.set_options
@options.config
@options.gold
@options.selection
@click.option(
    "--group-by",
    type=click.Choice(["corpus", "speaker", "recording"]),
    help="Match and cluster each group apart.  [default: corpus]",
)
@click.option("--shuffle", is_flag=True, default=None, help="Hear each group in a random order.")
@options.scheduler
@options.threads
@options.seed
@options.force
@options.as_json
def run(corpus: tuple[Path, ...], out: Path | None, as_json: bool, **choices: Any) -> None:
    """Find the recurring words in a corpus.

    CORPUS is folders or files of audio. Without it, the bundled demo of synthetic speech is used.
    """
    from .tables import print_run

    _import_igraph()
    name = (corpus[0].resolve().stem or "corpus") if corpus else "demo"
    result = pywordseg.run(
        corpus,
        out=out or Path("runs", name),
        fresh=out is None,
        progress=sys.stderr.isatty(),
        **choices,
    )
    print_run(result, as_json)


@click.command()
@click.argument("source", metavar="RUN", type=options.PATH)
@options.clusterer
@click.option("--out", type=options.PATH, help="The new run folder.  [default: beside RUN]")
@options.evaluators
@options.set_options
@options.gold
@options.threads
@options.seed
@options.force
@options.as_json
def cluster(
    source: Path, clusterer: str | None, out: Path | None, as_json: bool, **choices: Any
) -> None:
    """Cluster a run's matches again, into a new run folder."""
    from .tables import print_run

    _import_igraph()
    beside = Path(
        f"{source if source.name.strip('.') else source.resolve()}-{clusterer or 'again'}"
    )
    result = pywordseg.cluster(source, clusterer, out=out or beside, fresh=out is None, **choices)
    print_run(result, as_json)
