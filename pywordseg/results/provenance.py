"""Notes what a run cost and warned of, for run.json."""

import os
import time
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from ..errors import recording_warnings
from ..formats.text import clean_name
from ..plugin.stage import Stage
from ..version import build_info, software


def _cpu_seconds() -> float:
    """With those of the helper processes that have ended."""
    times = os.times()
    return time.process_time() + times.children_user + times.children_system


def short_names(paths: Iterable[Path]) -> list[str]:
    """A name and its folder tell corpora apart, and give away no more of the user's disk."""
    return [clean_name("/".join(path.absolute().parts[1:][-2:])) for path in paths]


def about(corpus: Iterable[Path], options: Mapping[str, Any]) -> dict[str, Any]:
    """Gives what figures and tables say of their making."""
    names = short_names(corpus) or ["the text that was given"]
    return {"version": build_info()["version"], "corpus": names, "options": dict(options)}


class Journal:
    """`earlier` is the record of a run that this one goes on from."""

    def __init__(self, earlier: Mapping[str, Any] | None = None) -> None:
        self.warnings: list[str] = list(earlier["warnings"]) if earlier else []
        self.cpu_seconds: dict[str, float] = dict(earlier["cpu_seconds"]) if earlier else {}
        self.versions: dict[str, str] = dict(earlier["versions"]) if earlier else {}

    @contextmanager
    def stage(self, name: str) -> Iterator[None]:
        started = _cpu_seconds()
        with recording_warnings(self.warnings):
            yield
        self.cpu_seconds[name] = round(_cpu_seconds() - started, 3)

    def record(self, stages: Iterable[Stage[Any]]) -> dict[str, Any]:
        used = software()
        versions = used["versions"] | {stage.package: stage.version for stage in stages}
        for name, version in self.versions.items():
            if versions.setdefault(name, version) != version:
                versions[f"{name} (matching)"] = version
        return {
            "build": used["build"],
            "versions": versions,
            "cpu_seconds": self.cpu_seconds,
            "warnings": list(dict.fromkeys(self.warnings)),
        }
