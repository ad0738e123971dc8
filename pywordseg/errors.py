"""The one family of exceptions that pywordseg raises for bad input, and its warnings."""

import logging
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path
from typing import NamedTuple

_recorded: ContextVar[list[str] | None] = ContextVar("recorded warnings", default=None)


class PywordsegError(Exception):
    """Its message names the cause and, where there is one, the remedy."""


class Problem(NamedTuple):
    """A fault in the input. An error stops a run unless bad files are skipped; anything else is a
    warning."""

    message: str
    file: Path | None = None
    line: int | None = None
    error: bool = True

    def __str__(self) -> str:
        place = f"{self.file}, line {self.line}" if self.line else self.file
        return f"{place}: {self.message}" if self.file else self.message


class InputError(PywordsegError):
    """A recording, an annotation or a run folder is missing or cannot be read."""

    def __init__(self, message: str, file: Path | None = None, line: int | None = None) -> None:
        super().__init__(message, file, line)
        self.problem = Problem(message, file, line)

    def __str__(self) -> str:
        return str(self.problem)


class OptionError(PywordsegError):
    """A plugin, a preset or an option is unknown, or a value is out of range."""


class OutputError(PywordsegError):
    """The results cannot be written, or writing them would lose something."""


class PluginError(PywordsegError):
    """A plugin failed to load, raised, or broke its contract."""


class WorkerError(PywordsegError):
    """A scheduler, a worker or a helper process cannot be reached, or cannot do the work."""


def warn(message: str) -> None:
    """Logs a warning, and records it with the run that is under way, whatever the log level."""
    if (recorded := _recorded.get()) is not None:
        recorded.append(message)
    logging.getLogger("pywordseg").warning("%s", message)


@contextmanager
def recording_warnings(messages: list[str]) -> Iterator[None]:
    """Appends this thread's warnings to the list, and those of the work that it hands out."""
    token = _recorded.set(messages)
    try:
        yield
    finally:
        _recorded.reset(token)


def some(names: Iterable[object], most: int = 5) -> str:
    """Lists the first few names, for a message."""
    listed = [str(name) for name in names]
    more = f" and {len(listed) - most} more" if len(listed) > most else ""
    return ", ".join(listed[:most]) + more


def counted(count: int, noun: str) -> str:
    """Gives "1 recording" or "2 recordings"."""
    return f"{count} {noun}" if count == 1 else f"{count} {noun}s"
