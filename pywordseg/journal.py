"""Notes what a run cost and warned of, for run.json."""

import logging
import os
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

from .settings import Stage
from .version import software


def _cpu_seconds() -> float:
    """With those of the helper processes that have ended."""
    times = os.times()
    return time.process_time() + times.children_user + times.children_system


class Journal(logging.Handler):
    def __init__(self) -> None:
        super().__init__(logging.WARNING)
        self.warnings: list[str] = []
        self.cpu_seconds: dict[str, float] = {}

    def emit(self, record: logging.LogRecord) -> None:
        self.warnings.append(record.getMessage())

    @contextmanager
    def stage(self, name: str) -> Iterator[None]:
        log, started = logging.getLogger("pywordseg"), _cpu_seconds()
        # A handler of ours would otherwise silence the one that Python falls back on.
        handlers = [self] if log.hasHandlers() else [self, logging.StreamHandler()]
        for handler in handlers:
            log.addHandler(handler)
        try:
            yield
        finally:
            for handler in handlers:
                log.removeHandler(handler)
        self.cpu_seconds[name] = round(_cpu_seconds() - started, 3)

    def record(self, stages: Iterable[Stage[Any]]) -> dict[str, Any]:
        used = software()
        versions = used["versions"] | {stage.package: stage.version for stage in stages}
        return {
            "build": used["build"],
            "versions": versions,
            "cpu_seconds": self.cpu_seconds,
            "warnings": self.warnings,
        }
