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
@options.labels
@click.option("--top", type=click.IntRange(1), help="Only this many clusters.  [default: all]")
@click.option(
    "--sort",
    type=click.Choice(["rank", "confidence"]),
    default="rank",
    help="By rank large clusters come first, and by confidence pure ones.  [default: rank]",
)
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


@click.command()
@click.argument("source", metavar="RUN", type=options.PATH)
@click.option("--out", type=options.PATH, help="The file to write.  [default: RUN/report.html]")
@options.gold
@options.labels
@options.audio
@click.option("--audio-minutes", type=float, help="The most audio to embed.  [default: 30]")
@click.option("--no-audio", is_flag=True, help="Leave out everything that is made from the sound.")
@options.force
def report(source: Path, no_audio: bool, audio_minutes: float | None, **choices: Any) -> None:
    """Write a page on which to hear and name a run's clusters."""
    if no_audio or audio_minutes is not None:
        choices["audio_minutes"] = 0 if no_audio else audio_minutes
    path = pywordseg.report(source, **choices)
    click.echo(f"Open the report ({path.stat().st_size / 1e6:.1f} MB) in a browser: {path}")


@click.command()
@click.argument("source", metavar="RUN", type=options.PATH)
@click.option(
    "--format",
    required=True,
    type=click.Choice(
        ["textgrid", "eaf", "audacity", "csv", "class", "clips"], case_sensitive=False
    ),
)
@click.option("--out", type=options.PATH, help="The folder to write to.  [default: RUN/FORMAT]")
@options.labels
@options.audio
@click.option(
    "--all-pieces",
    is_flag=True,
    help="Give each unclustered piece a cluster of its own, for a full segmentation.",
)
@options.force
def export(source: Path, format: str, out: Path | None, **choices: Any) -> None:
    """Write a run's clusters for Praat, ELAN, Audacity or a spreadsheet, or as clips."""
    files = pywordseg.export(source, format, out or source / format, **choices)
    click.echo(
        f"Wrote {len(files)} {'file' if len(files) == 1 else 'files'} to {out or source / format}"
    )
