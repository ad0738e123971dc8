"""A configured plugin."""

import difflib
from collections.abc import Iterator, Mapping
from concurrent.futures import CancelledError
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from pydantic import BaseModel, ValidationError

from ..errors import OptionError, PluginError, PywordsegError
from ..storage.checksums import source_hash
from . import registry
from .protocols import OPTIONAL_PARTS, PROTOCOLS, Plugin

Choice = str | Plugin
"""A plugin's name, or the plugin itself."""

# By difflib's ratio, normalize and calibration are this like the real names, and helpers' are not.
MISSPELT = 0.8


@dataclass(frozen=True)
class Stage[Kind]:
    """A configured plugin, and whom to name when it fails."""

    name: str
    package: str
    version: str
    plugin: Kind

    def record(self) -> dict[str, Any]:
        assert isinstance(self.plugin, Plugin)
        return {"name": self.name, **self.plugin.model_dump(mode="json")}

    @cached_property
    def _source(self) -> str:
        return source_hash(type(self.plugin))

    def identity(self) -> list[object]:
        """Gives all that its results depend on, its source code included."""
        return [self.package, self.version, self.record(), self._source]

    def fault(self, what: str) -> PluginError:
        return PluginError(f"The plugin '{self.name}' (package {self.package}) {what}")

    @contextmanager
    def blamed(self) -> Iterator[None]:
        try:
            yield
        except PywordsegError, MemoryError, CancelledError:
            raise
        except (Exception, SystemExit) as error:
            raise self.fault(f"raised {type(error).__name__}: {error}") from error


def validated[Model: BaseModel](model: type[Model], values: Mapping[str, Any], owner: str) -> Model:
    """Gives the model with these values, or raises an OptionError that lists the choices."""
    try:
        return model.model_validate(values)
    except ValidationError as error:
        problems = error.errors()
        name = problems[0]["loc"][0] if problems[0]["loc"] else "its options"
        if problems[0]["type"] == "extra_forbidden":
            choices = ", ".join(model.model_fields) or "none"
            raise OptionError(f"{owner} has no option '{name}'. Its options: {choices}.") from None
        wanted = ", or ".join(p["msg"].lower() for p in problems if p["loc"][:1] in ((name,), ()))
        given = f" = {values[str(name)]!r}" if name in values else ""
        raise OptionError(f"{owner} cannot take {name}{given}: {wanted}.") from None


def _require_spelling(kind: str, stage: Stage[Any]) -> None:
    """A misspelt optional part would otherwise be skipped in silence."""
    model = type(stage.plugin)
    own = sorted(set(dir(model)) - set(dir(Plugin)))
    for part in OPTIONAL_PARTS[kind]:
        for name in vars(part):
            if name.startswith("_") or hasattr(stage.plugin, name):
                continue
            if alike := difflib.get_close_matches(name, own, 1, MISSPELT):
                raise stage.fault(
                    f"has '{alike[0]}', which is never used. Rename it '{name}' (see "
                    f"pywordseg.{part.__name__}), or start its name with an underscore."
                )


def _conforming(kind: str, stage: Stage[Any]) -> Stage[Any]:
    with stage.blamed():
        if not isinstance(stage.plugin, PROTOCOLS[kind]):
            members = " and ".join(name for name in vars(PROTOCOLS[kind]) if name[0] != "_")
            raise stage.fault(
                f"lacks what pywordseg.{PROTOCOLS[kind].__name__} asks for: {members}."
            )
        if kind == "features" and not 1e-4 <= (step := stage.plugin.step) <= 1:
            raise stage.fault(f"has a step of {step} s, and not one from 0.0001 to 1.")
        _require_spelling(kind, stage)
    return stage


def configure(kind: str, choice: Choice, values: Mapping[str, Any]) -> Stage[Any]:
    """Gives the chosen plugin, with these values for its options."""
    if isinstance(choice, str):
        info = registry.find(kind, choice)
        model, name, package, version = info.load(), info.name, info.package, info.version
    elif isinstance(choice, Plugin):
        model = type(choice)
        values = {**{key: getattr(choice, key) for key in choice.model_fields_set}, **values}
        name, package, version = model.__name__, model.__module__, ""
        for info in registry.plugins(kind=kind):
            if info.entry_point.value == f"{model.__module__}:{model.__name__}":
                name, package, version = info.name, info.package, info.version
    else:
        raise OptionError(f"{choice!r} is neither a plugin's name nor a pywordseg.Plugin.")
    return _conforming(kind, Stage(name, package, version, validated(model, values, f"'{name}'")))


def configure_as_recorded(
    kind: str, record: Mapping[str, Any], values: Mapping[str, Any] | None = None
) -> Stage[Any]:
    """Gives the plugin that `Stage.record` describes, with these other values."""
    options = {name: value for name, value in record.items() if name != "name"}
    return configure(kind, record["name"], {**options, **(values or {})})
