"""What an annotation file of any format holds."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple, Self

from ..errors import InputError, Problem
from .text import BadLine


class Interval(NamedTuple):
    """A stretch of a recording, as a file gives it."""

    recording: str
    """It is empty in a file that is about one recording alone."""
    start: float
    end: float
    label: str = ""
    speaker: str = ""
    tier: str = ""
    channel: int = 0
    speech: bool = True
    """It is false where the file marks the stretch as not speech, ignored or untranscribed."""
    line: int = 0


class TierHeader(NamedTuple):
    participant: str = ""
    parent: str = ""


@dataclass
class Document:
    path: Path
    intervals: list[Interval] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)
    tiers: dict[str, TierHeader] = field(default_factory=dict)
    """Every tier by name, in a format that has tiers."""
    media: list[str] = field(default_factory=list)
    """In a file about one recording: the names or paths that it gives for it, likeliest first."""
    origins: dict[str, float] = field(default_factory=dict)
    """The time in each of those media at which the file's own time starts."""
    family: str = ""
    """Whatever tells this file's family from others, such as the child's name."""
    age: str = ""
    """The child's, as years;months.days."""
    praat_end: float | None = None
    """The time at which a TextGrid ends."""
    in_samples: bool = False
    """Whether the times count samples, at a rate that the file does not state."""

    def add[Row](
        self, rows: Iterable[tuple[int, Row]], parse: Callable[[Row], Iterable[Interval]]
    ) -> Self:
        """Parses numbered rows, and notes each bad one. If most are bad, the file has another form
        than was thought, and gets one message."""
        bad, count = [], 0
        for number, row in rows:
            count += 1
            try:
                self.intervals += [Interval(*each[:-1], number) for each in parse(row)]
            except BadLine as error:
                bad.append(Problem(str(error), self.path, number))
        if len(bad) > max(count / 2, 2) or len(bad) == count == 2:
            message = (
                f"{bad[0].message} {len(bad)} of {count} entries fail, so this file has a form "
                "that pywordseg does not read."
            )
            raise InputError(message, self.path, bad[0].line)
        self.problems += bad
        return self

    def warn(self, message: str, line: int | None = None) -> None:
        self.problems.append(Problem(message, self.path, line, error=False))


Reader = Callable[[Path], Document]


def read_document(path: Path, reader: Reader) -> Document:
    """A file that cannot be read gives an empty document with that problem."""
    try:
        return reader(path)
    except InputError as error:
        return Document(path, problems=[error.problem])
