"""The command that lists plugins."""

from typing import Any

import click

import pywordseg

from . import options


def _entry(info: pywordseg.PluginInfo, load: bool) -> dict[str, Any]:
    entry = {"kind": info.kind, "name": info.name, "package": info.package, "version": info.version}
    if not load:
        return entry
    try:
        return entry | info.describe()
    except pywordseg.PluginError as error:
        return entry | {"error": str(error)}


@click.command()
@click.argument("name", required=False)
@click.option("--check", is_flag=True, help="Load every plugin, and report the ones that fail.")
@options.as_json
def plugins(name: str | None, check: bool, as_json: bool) -> None:
    """List the plugins and presets, or describe one with its options."""
    from .tables import print_json, print_plugin, print_plugins

    entries = [_entry(info, load=check or bool(name)) for info in pywordseg.plugins(name)]
    if as_json:
        print_json(entries)
    elif name:
        for entry in entries:
            print_plugin(entry)
    else:
        print_plugins(entries)
    if errors := [entry["error"] for entry in entries if "error" in entry]:
        raise pywordseg.PluginError("\n".join(errors))
