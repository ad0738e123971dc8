"""Finds plugins by their entry points. Nothing is imported until it is used."""

import dataclasses
import inspect
import re
import sys
from dataclasses import dataclass
from functools import cache
from importlib import metadata
from pathlib import Path
from typing import Any

from ..errors import OptionError, PluginError

KINDS = ("features", "matchers", "clusterers", "evaluators", "segmenters", "presets")


@dataclass(frozen=True)
class PluginInfo:
    """An installed plugin or preset."""

    kind: str
    name: str
    package: str
    version: str
    entry_point: metadata.EntryPoint

    def __str__(self) -> str:
        return f"'{self.name}' (package {self.package})"

    def load(self) -> Any:
        """Imports the plugin's class, or the Preset."""
        from . import protocols

        if len(named := [info for info in plugins(kind=self.kind) if info.name == self.name]) > 1:
            packages = " and ".join(info.package for info in named)
            raise PluginError(f"The packages {packages} both offer '{self.name}'. Uninstall one.")
        try:
            loaded = self.entry_point.load()
        except (Exception, SystemExit) as error:
            raise PluginError(f"{self} failed to load: {type(error).__name__}: {error}") from error
        if self.kind == "presets":
            if not isinstance(loaded, protocols.Preset):
                raise PluginError(f"{self} is not a pywordseg.Preset.")
        elif not (isinstance(loaded, type) and issubclass(loaded, protocols.Plugin)):
            raise PluginError(f"{self} is not a subclass of pywordseg.Plugin.")
        return loaded

    def describe(self) -> dict[str, Any]:
        """Gives its description, and each option's default and help."""
        loaded = self.load()
        if self.kind == "presets":
            return dataclasses.asdict(loaded)
        options = {
            name: {
                "default": "required" if option.is_required() else option.default,
                "help": " ".join((option.description or "").split()),
            }
            for name, option in loaded.model_fields.items()
        }
        return {"description": inspect.cleandoc(loaded.__doc__ or ""), "options": options}


@cache
def _installed() -> tuple[PluginInfo, ...]:
    entry_points = metadata.entry_points()
    packages: dict[metadata.Distribution | None, tuple[str, str]] = {None: ("", "")}
    found = []
    for kind in KINDS:
        for entry in sorted(entry_points.select(group=f"pywordseg.{kind}"), key=lambda e: e.name):
            if entry.dist is not None and entry.dist not in packages:
                packages[entry.dist] = entry.dist.name, entry.dist.version
            found.append(PluginInfo(kind, entry.name, *packages[entry.dist], entry))
    return tuple(found)


def plugins(name: str | None = None, *, kind: str | None = None) -> list[PluginInfo]:
    """Lists the installed plugins, or those of one name or kind."""
    of_kind = [info for info in _installed() if kind in (None, info.kind)]
    named = [info for info in of_kind if name in (None, info.name)]
    if name is not None and not named:
        choices = ", ".join(info.name for info in of_kind)
        raise OptionError(f"'{name}' is not among the {kind or 'plugins'}. Choose from: {choices}.")
    return named


def find(kind: str, name: str) -> PluginInfo:
    """Finds an installed plugin, or one that is named as module:Class, in the current folder
    too."""
    if re.fullmatch(r"[\w.]+:\w+", name):
        if str(Path.cwd()) not in sys.path:
            sys.path.append(str(Path.cwd()))
        entry_point = metadata.EntryPoint(name, name, f"pywordseg.{kind}")
        return PluginInfo(kind, name, name.partition(":")[0], "", entry_point)
    return plugins(name, kind=kind)[0]
