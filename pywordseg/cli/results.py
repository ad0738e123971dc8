"""The commands that read a run."""

import webbrowser
from contextlib import suppress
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
@options.text
@click.option(
    "--recording", "recordings", multiple=True, metavar="ID", help="This one alone. Repeatable."
)
@options.speakers
@click.option("--min-size", type=click.IntRange(1), default=1, help="Leave out smaller clusters.")
@click.option("--top", type=click.IntRange(1), help="Only this many clusters.  [default: all]")
@click.option(
    "--sort",
    type=click.Choice(["rank", "confidence"]),
    default="rank",
    help="By rank large clusters come first, and by confidence pure ones.  [default: rank]",
)
@options.as_csv
@options.as_json
def show(source: Path, cluster: int | None, as_csv: bool, as_json: bool, **choices: Any) -> None:
    """List a run's clusters, best first, or one cluster's fragments."""
    from .tables import print_clusters, print_csv, print_fragments, print_json, summary_table

    summaries = pywordseg.show(source, cluster, **choices)
    if as_json:
        print_json({"clusters": [asdict(summary) for summary in summaries]})
    elif as_csv:
        print_csv(summary_table(summaries, cluster is not None).to_csv())
    elif cluster is None or not summaries:
        print_clusters(summaries)
    else:
        print_fragments(summaries[0])


@click.command()
@click.argument("source", metavar="RUN", type=options.PATH)
@click.option(
    "--by",
    type=click.Choice(["recording", "speaker", "folder"]),
    default="recording",
    show_default=True,
    help="What a row is.",
)
@click.option(
    "--sessions",
    type=click.Choice(["recording", "folder"]),
    help="What a lag is counted within.  [default: the recording, or a folder of short clips]",
)
@options.gold
@options.labels
@options.as_csv
@options.as_json
def measures(source: Path, as_csv: bool, as_json: bool, **choices: Any) -> None:
    """Measure how much of the speech repeats, how soon, and where in its utterances."""
    from .tables import print_csv, print_json, print_table

    table = pywordseg.measures(source, **choices)
    if as_json:
        print_json({"rows": table.to_dicts()})
    elif as_csv:
        print_csv(table.to_csv())
    else:
        columns = [name + ">" * (kind is not str) for name, kind in table.columns.items()]
        print_table(columns, table.rows, wide=True)


@click.command()
@click.argument("source", metavar="RUN", type=options.PATH)
@click.option("--out", type=options.PATH, help="The file to write.  [default: RUN/report.html]")
@options.gold
@options.labels
@options.text
@click.option("--with-text", is_flag=True, help="Put the annotations' text in the page.")
@options.audio
@click.option("--audio-minutes", type=float, help="The most audio to embed.  [default: 90]")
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
@options.gold
@click.option(
    "--labels",
    multiple=True,
    type=options.PATH,
    help="A labels file, table, TextGrid or .eaf to merge into RUN/labels.json. Repeatable.",
)
@options.text
@options.audio
@click.option("--port", type=click.IntRange(0, 65535), default=0, help="[default: a free one]")
@click.option("--no-browser", is_flag=True, help="Print the address, and open nothing.")
def review(source: Path, no_browser: bool, **choices: Any) -> None:
    """Hear, name and correct a run's clusters in a browser, and save every edit at once."""
    with pywordseg.review(source, **choices) as server, suppress(KeyboardInterrupt):
        click.echo(f"Open {server.url}\nEdits go to {source / 'labels.json'}. Stop with Ctrl-C.")
        if not no_browser:
            webbrowser.open(server.url)
        server.wait()


@click.command()
@click.argument("source", metavar="RUN", type=options.PATH)
@click.option(
    "--format",
    required=True,
    type=click.Choice(
        ["textgrid", "eaf", "audacity", "csv", "class", "clips", "wordlist", "lift", "cldf"],
        case_sensitive=False,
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
@click.option("--labelled-only", is_flag=True, help="Leave out the clusters that have no name.")
@click.option(
    "--into",
    type=options.PATH,
    metavar="FOLDER",
    help="Copy your own TextGrid or .eaf files from this folder, with tiers added.",
)
@click.option(
    "--language", default="qaa", help="The words' tag, for lift and cldf.  [default: qaa]"
)
@click.option("--gloss-language", default="en", help="The glosses' tag, for lift.  [default: en]")
@options.force
def export(source: Path, format: str, out: Path | None, **choices: Any) -> None:
    """Write a run's clusters for Praat, ELAN, FLEx, Audacity or a spreadsheet, or as clips."""
    files = pywordseg.export(source, format, out or source / format, **choices)
    click.echo(
        f"Wrote {len(files)} {'file' if len(files) == 1 else 'files'} to {out or source / format}"
    )
