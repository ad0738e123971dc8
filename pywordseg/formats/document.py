"""What an annotation file of any format holds."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple, Self, TypeVar

from .text import BadLine

Row = TypeVar("Row")


class Interval(NamedTuple):
    """A stretch of a recording, as a file gives it."""

    recording: str
    """Empty in a file that is about one recording alone."""
    start: float
    end: float
    label: str = ""
    speaker: str = ""
    tier: str = ""
    channel: int = 0
    line: int = 0


class Problem(NamedTuple):
    """An error stops a run, unless bad files are skipped. Anything else is a warning."""

    message: str
    file: Path | None = None
    line: int | None = None
    error: bool = True

    def __str__(self) -> str:
        place = f"{self.file}, line {self.line}" if self.line else self.file
        return f"{place}: {self.message}" if self.file else self.message

    @classmethod
    def of(cls, error: Exception, file: Path) -> Self:
        """From an error whose message starts with the file, and perhaps the line."""
        rest = str(error).removeprefix(str(file))
        if rest.startswith(", line "):
            line, _, message = rest.removeprefix(", line ").partition(": ")
            return cls(message, file, int(line))
        return cls(rest.lstrip(": "), file)


@dataclass
class Document:
    path: Path
    intervals: list[Interval] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)
    media: list[str] = field(default_factory=list)
    """In a file about one recording: the names or paths that it gives for it, likeliest first."""
    origins: dict[str, float] = field(default_factory=dict)
    """The time in each of those media at which the file's own time starts."""
    roles: bool = False
    """Whether speakers are roles, such as MOT, that another family's files use as well."""

    def add(
        self, rows: Iterable[tuple[int, Row]], parse: Callable[[Row], Iterable[Interval]]
    ) -> Self:
        """Parses numbered rows, and notes every one that is bad."""
        for number, row in rows:
            try:
                self.intervals += [Interval(*each[:-1], number) for each in parse(row)]
            except BadLine as error:
                self.problems.append(Problem(str(error), self.path, number))
        return self

    def warn(self, message: str, line: int | None = None) -> None:
        self.problems.append(Problem(message, self.path, line, error=False))
