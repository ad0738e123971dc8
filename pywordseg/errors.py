"""The one family of exceptions that pywordseg raises for bad input."""

from collections.abc import Iterable


class PywordsegError(Exception):
    """Its message names the cause and, where there is one, the remedy."""


class InputError(PywordsegError):
    """A recording, an annotation or a run folder is missing or cannot be read."""


class OptionError(PywordsegError):
    """A plugin, a preset or an option is unknown, or a value is out of range."""


class OutputError(PywordsegError):
    """The results cannot be written, or writing them would lose something."""


class PluginError(PywordsegError):
    """A plugin failed to load, raised, or broke its contract."""


class WorkerError(PywordsegError):
    """A scheduler, a worker or a helper process cannot be reached, or cannot do the work."""


def some(names: Iterable[object], most: int = 5) -> str:
    """The first few names, for a message."""
    listed = [str(name) for name in names]
    more = f" and {len(listed) - most} more" if len(listed) > most else ""
    return ", ".join(listed[:most]) + more
