"""The options that several commands share."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

PATH = click.Path(path_type=Path)


def _to_mapping(_: click.Context, __: click.Parameter, pairs: tuple[str, ...]) -> dict[str, str]:
    for pair in pairs:
        if "=" not in pair:
            raise click.BadParameter(f"'{pair}' should look like matcher.window=10.")
    return {key.strip(): value.strip() for key, _, value in (p.partition("=") for p in pairs)}


def _to_grid(
    context: click.Context, parameter: click.Parameter, pairs: tuple[str, ...]
) -> dict[str, list[str]]:
    grid: dict[str, list[str]] = {}
    for pair in pairs:
        for key, values in _to_mapping(context, parameter, (pair,)).items():
            grid.setdefault(key, []).append(values)
    return grid


def _to_offsets(_: click.Context, __: click.Parameter, given: tuple[str, ...]) -> Any:
    return {name: seconds for name, _, seconds in (each.rpartition("=") for each in given)} or None


def _repeatable(flag: str, name: str, metavar: str, text: str, **more: Any) -> Callable[[Any], Any]:
    return click.option(
        flag, name, multiple=True, metavar=metavar, help=f"{text} Repeatable.", **more
    )


silences = _repeatable(
    "--silence", "silences", "LABEL", "A label for silence, in place of sil, sp and so on."
)
speakers = _repeatable("--speaker", "speakers", "NAME", "Keep this speaker alone.")
_SELECTION = (
    _repeatable(
        "--segments",
        "segments",
        "PATH",
        "Utterance times, in place of the files beside the audio.",
        type=PATH,
    ),
    speakers,
    _repeatable("--tier", "tiers", "NAME", "Take utterances from this TextGrid or ELAN tier."),
    click.option("--channel", type=int, help="Use this channel, from 1.  [default: the mix]"),
    _repeatable(
        "--offset",
        "offset",
        "[FILE=]SECONDS",
        "Where an annotated clip starts in its recording.",
        callback=_to_offsets,
    ),
    click.option(
        "--detect-rest",
        is_flag=True,
        default=None,
        help="Also detect speech where nothing is annotated.",
    ),
    silences,
    click.option("--skip-bad", is_flag=True, default=None, help="Go on without unreadable files."),
)


def selection(command: Callable[..., None]) -> Callable[..., None]:
    for option in reversed(_SELECTION):
        command = option(command)
    return command


features = click.option(
    "--features", metavar="NAME", help="The features to use.  [default: the matcher's]"
)
config = click.option("--config", type=PATH, help="A TOML file of options.")
set_options = click.option(
    "--set",
    "options",
    multiple=True,
    metavar="STAGE.OPTION=VALUE",
    callback=_to_mapping,
    help="Set an option; `pywordseg plugins NAME` lists them. Repeatable.",
)
set_grid = _repeatable(
    "--set", "grid", "STAGE.OPTION=VALUE[,VALUE...]", "An option's values.", callback=_to_grid
)
gold = click.option(
    "--gold",
    multiple=True,
    type=PATH,
    help="Timed words or phones to score against: a file or a folder. Repeatable.",
)
evaluators = click.option(
    "--evaluator",
    "evaluators",
    multiple=True,
    metavar="NAME",
    help="Score with this alone. Repeatable.  [default: all built-in ones]",
)
labels = click.option(
    "--labels",
    multiple=True,
    type=PATH,
    callback=lambda _, __, given: given or None,
    help="A labels file, table, TextGrid or .eaf, or a folder of those two. Several are merged.  "
    "[default: RUN/labels.json]",
)
text = _repeatable("--text", "text", "FILE", "A table of untimed text for utterances.", type=PATH)
audio = _repeatable(
    "--audio", "audio", "PATH", "Where the audio is now, if it has moved.", type=PATH
)
clusterer = click.option("--clusterer", metavar="NAME", help="The clusterer to use.")
scheduler = click.option(
    "--scheduler",
    metavar="ADDRESS",
    help="Share the work among the workers of this Dask scheduler.",
)
threads = click.option("--threads", type=int, help="Threads to use.  [default: all cores]")
seed = click.option("--seed", type=int, help="Seed for all sampling.  [default: 0]")
force = click.option("--force", is_flag=True, help="Replace the results that --out holds.")
as_json = click.option("--json", "as_json", is_flag=True, help="Print JSON and no tables.")
as_csv = click.option("--csv", "as_csv", is_flag=True, help="Print CSV and no tables.")
