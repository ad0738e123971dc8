"""The options that several commands share."""

from pathlib import Path

import click

PATH = click.Path(path_type=Path)


def _to_mapping(_: click.Context, __: click.Parameter, pairs: tuple[str, ...]) -> dict[str, str]:
    for pair in pairs:
        if "=" not in pair:
            raise click.BadParameter(f"'{pair}' should look like matcher.window=10.")
    return {key.strip(): value.strip() for key, _, value in (p.partition("=") for p in pairs)}


set_options = click.option(
    "--set",
    "options",
    multiple=True,
    metavar="STAGE.OPTION=VALUE",
    callback=_to_mapping,
    help="Set an option; `pywordseg plugins NAME` lists them. Repeatable.",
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
clusterer = click.option("--clusterer", metavar="NAME", help="The clusterer to use.")
threads = click.option("--threads", type=int, help="Threads to use.  [default: all cores]")
seed = click.option("--seed", type=int, help="Seed for all sampling.  [default: 0]")
force = click.option("--force", is_flag=True, help="Replace the run that --out holds.")
as_json = click.option("--json", "as_json", is_flag=True, help="Print JSON and no tables.")
