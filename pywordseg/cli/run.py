"""The commands that write a run folder."""

import sys
from collections.abc import Callable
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


def _place(corpus: tuple[Path, ...], out: Path | None, suffix: str = "") -> dict[str, Any]:
    name = (corpus[0].resolve().stem or "corpus") if corpus else "demo"
    return {
        "out": out or Path("runs", name + suffix),
        "fresh": not out,
        "progress": sys.stderr.isatty(),
    }


@click.command()
@click.argument("corpus", nargs=-1, type=options.PATH)
@click.option("--out", type=options.PATH, help="The run folder.  [default: a new one in runs/]")
@click.option("--preset", metavar="NAME", help="A named set of plugins and options.")
@options.features
@click.option("--matcher", metavar="NAME", help="The matcher to use, or module:Class.")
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
@click.option("--shuffle", is_flag=True, default=None, help="Match each group in a random order.")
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
    print_run(pywordseg.run(corpus or None, **_place(corpus, out), **choices), as_json)


def _listed(flag: str, text: str) -> Callable[[Any], Any]:
    return click.option(flag, multiple=True, metavar="NAME[,NAME...]", help=text)


@click.command()
@click.argument("corpus", nargs=-1, type=options.PATH)
@click.option(
    "--out", type=options.PATH, help="For the table and plot.  [default: a new one in runs/]"
)
@_listed("--preset", "The presets to try.")
@_listed("--features", "The features to try.")
@_listed("--matcher", "The matchers to try.")
@_listed("--clusterer", "The clusterers to try.")
@_listed("--group-by", "Of corpus, speaker and recording.")
@options.set_grid
@click.option("--shuffle", is_flag=True, help="Also run each setting in random orders.")
@click.option("--seeds", type=int, help="Runs of each setting.  [default: 5 if shuffled, else 1]")
@options.evaluators
@options.config
@options.gold
@options.selection
@options.scheduler
@options.threads
@options.seed
@options.force
@options.as_csv
@options.as_json
def sweep(
    corpus: tuple[Path, ...], out: Path | None, as_csv: bool, as_json: bool, **choices: Any
) -> None:
    """Run every combination of some options or presets, and compare them.

    Give several values with commas, as in --set matcher.window=2,5,10,all.
    """
    from .tables import print_csv, print_json, print_sweep

    _import_igraph()
    lists = {n: choices.pop(n) for n in ("preset", "features", "matcher", "clusterer", "group_by")}
    grid = {
        name: [value.strip() for value in ",".join(given).split(",")]
        for name, given in (choices.pop("grid") | lists).items()
        if given
    }
    result = pywordseg.sweep(corpus or None, grid, **_place(corpus, out, "-sweep"), **choices)
    if as_json:
        print_json({"folder": result.folder, **result.to_json()})
    elif as_csv:
        print_csv(result.to_csv())
    else:
        print_sweep(result)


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


@click.command()
@click.argument("source", metavar="RUN", type=options.PATH)
@click.argument("corpus", nargs=-1, type=options.PATH)
@click.option("--out", type=options.PATH, help="The new run folder.  [default: a new one in runs/]")
@options.labels
@options.audio
@options.gold
@options.selection
@options.scheduler
@options.threads
@options.seed
@options.force
@options.as_json
def tag(
    source: Path, corpus: tuple[Path, ...], out: Path | None, as_json: bool, **choices: Any
) -> None:
    """Find a run's named words in recordings, or its clusters if none is named.

    CORPUS is folders or files of audio. Without it, the run's own utterances are tagged.
    """
    from .tables import print_run

    place = _place(corpus or (source,), out, "-tagged")
    print_run(pywordseg.tag(source, corpus or None, **place, **choices), as_json)
