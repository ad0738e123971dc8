"""The commands that work on phone transcripts."""

import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import click

import pywordseg

from . import options

_transcripts = click.argument("transcripts", nargs=-1, type=options.PATH)
_format = click.option(
    "--format",
    type=click.Choice(["tagged", "phones", "chars", "turns"]),
    help="The form of plain text: with ;eword tags, phones parted by spaces, one character a "
    "phone, or turns from 0 to 1.  [default: told from the text]",
)


def _standard_input(paths: tuple[Path, ...]) -> Iterator[str] | None:
    """Its lines, if it is meant."""

    def lines() -> Iterator[str]:
        try:
            with open(sys.stdin.fileno(), encoding="utf-8-sig", closefd=False) as text:
                yield from text
        except UnicodeDecodeError:
            raise pywordseg.InputError("Standard input is not UTF-8.") from None

    if not paths and sys.stdin.isatty():
        raise click.UsageError("Give TRANSCRIPTS, or - for standard input.")
    return lines() if paths in ((), (Path("-"),)) else None


def _source(paths: tuple[Path, ...]) -> dict[str, Any]:
    return {"text": "".join(lines)} if (lines := _standard_input(paths)) else {"transcripts": paths}


@click.command()
@_transcripts
@click.option("--out", type=options.PATH, help="A folder for the figures, tables and model.")
@click.option("--components", type=int, help="Principal components to use.  [default: 4]")
@click.option(
    "--classes",
    type=int,
    help="Classes to find, the edges among them: 3 gives consonants and vowels.  [default: 5]",
)
@click.option(
    "--normalise",
    type=click.Choice(["columns", "rows"]),
    help="What to z-score.  [default: columns]",
)
@click.option(
    "--split",
    type=click.Choice(["alternation", "ward"]),
    help="How consonants are parted from vowels. The paper's is ward.  [default: alternation]",
)
@_format
@options.speakers
@options.force
@options.as_json
def classes(transcripts: tuple[Path, ...], as_json: bool, **choices: Any) -> None:
    """Find the sound classes of phone transcripts (Muzinich).

    TRANSCRIPTS is files or folders, - for standard input, or a table of class bigram counts.
    """
    from .tables import print_json, print_table

    found = pywordseg.classes(**_source(transcripts), **choices)
    if as_json:
        return print_json(found.to_json())
    if found.analysis:
        used = found.analysis.options.components
        print_table(["class", "phones"], ((n, " ".join(p)) for n, p in found.members().items()))
        print(f"{used} components hold {found.variance[:used].sum():.1%} of the variance.")
    rows = zip(found.names, found.residuals.tolist(), strict=True)
    print_table(["residuals", *(f"{n}>" for n in found.names)], ([n, *row] for n, row in rows))
    print(found.describe_test())
    if choices["out"]:
        print(f"Open this in a browser: {choices['out'] / 'classes.html'}")


@click.command()
@_transcripts
@click.option("--segmenter", metavar="NAME", help="[default: lexicon, or the model's]")
@click.option("--model", type=options.PATH, help="Apply this saved model, and learn nothing.")
@click.option("--save-model", type=options.PATH, help="Write what was learned to this file.")
@click.option(
    "--out", type=options.PATH, help="For timed phones: a folder for a class file and TextGrids."
)
@click.option("--tagged", is_flag=True, help="Print spaces between phones, and ;eword after words.")
@_format
@options.set_options
@options.speakers
@click.option("--seed", type=int, default=0, help="Seed for all sampling.  [default: 0]")
@options.force
@options.as_json
def segment(
    transcripts: tuple[Path, ...],
    save_model: Path | None,
    out: Path | None,
    tagged: bool,
    force: bool,
    as_json: bool,
    **choices: Any,
) -> None:
    """Segment phone transcripts into words, an utterance a line.

    TRANSCRIPTS is files or folders, or - for standard input, which --model answers line by line.
    Where the input marks words, the scores go to standard error.
    """
    if (
        choices["model"]
        and not (as_json or save_model or out)
        and (lines := _standard_input(transcripts))
    ):
        parser = pywordseg.Parser(choices["model"], choices["segmenter"], choices["options"])
        for utterance in parser.stream(lines, choices["format"], tagged):
            print(utterance, flush=True)
        scores = parser.scores()
    else:
        result = pywordseg.segment(**_source(transcripts), **choices)
        scores = result.scores
        utterances = result.tagged if tagged else result.utterances
        if out:
            result.export(out, force)
        if save_model:
            result.model.save(save_model, force)
        if as_json:
            from .tables import print_json

            return print_json({**(scores or {}), "utterances": utterances})
        print("\n".join(utterances), flush=True)
    for name, own in (scores or {}).items():
        cells = (f"{key} {'-' if v is None else format(v, '.4f')}" for key, v in own.items())
        click.echo(f"{name:9} {'  '.join(cells)}", err=True)
