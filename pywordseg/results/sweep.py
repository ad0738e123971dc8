"""The results of a sweep: a row for each setting, with its mean and spread over seeds."""

import statistics
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from ..formats.table import format_spreadsheet

ENTROPY = "entropy-reduction.per_phone"
NED, COVERAGE = "zerospeech.ned", "zerospeech.coverage"
# The measures that are printed, with their headings and decimals. The files hold them all.
HEADLINES = {
    "clusters": ("clusters", 0),
    "largest": ("largest", 0),
    "impure": ("impure", 0),
    NED: ("NED", 3),
    COVERAGE: ("coverage", 3),
    "zerospeech.token.fscore": ("token F", 3),
    "words.tokens": ("words", 0),
    ENTROPY: ("entropy", 4),
    "seconds": ("seconds", 1),
}
MOST_PRINTED_SPEAKERS = 12
_BY_SPEAKER = "entropy-reduction.speakers."


def flattened(scores: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, float]]:
    for name, value in scores.items():
        if isinstance(value, dict):
            yield from flattened(value, f"{prefix}{name}.")
        elif isinstance(value, int | float):
            yield prefix + name, value


@dataclass(frozen=True)
class SweepRow:
    """One setting of a sweep, with its scores."""

    setting: dict[str, str]
    """The values of what was varied, and `order` if any run was shuffled."""
    runs: list[dict[str, float]]
    """Each seed's measures, by dotted name. An undefined one is left out."""

    def _values(self) -> dict[str, list[float]]:
        names = {name: None for run in self.runs for name in run if name != "seed"}
        return {name: [run[name] for run in self.runs if name in run] for name in names}

    @cached_property
    def mean(self) -> dict[str, float]:
        return {name: statistics.fmean(values) for name, values in self._values().items()}

    @cached_property
    def sd(self) -> dict[str, float]:
        """Where there are two seeds or more."""
        return {name: statistics.stdev(v) for name, v in self._values().items() if len(v) > 1}

    def cell(self, name: str, decimals: int) -> str:
        if name not in self.mean:
            return "-"
        spread = f" ±{self.sd[name]:.{decimals}f}" if name in self.sd and name != "seconds" else ""
        return f"{self.mean[name]:.{decimals}f}{spread}"


@dataclass(frozen=True)
class Sweep:
    """A sweep's results, with a row for each setting."""

    rows: list[SweepRow]
    folder: Path | None = None

    @property
    def varied(self) -> list[str]:
        return [*self.rows[0].setting]

    @property
    def measures(self) -> list[str]:
        return [*{name: None for row in self.rows for name in row.mean}]

    def _table(self, columns: Mapping[str, tuple[str, int]]) -> list[list[str]]:
        header = [*self.varied, *(heading for heading, _ in columns.values())]
        cells = ((row.cell(name, d) for name, (_, d) in columns.items()) for row in self.rows)
        return [header, *([*r.setting.values(), *c] for r, c in zip(self.rows, cells, strict=True))]

    def headlines(self) -> list[list[str]]:
        """A header and rows of text."""
        known = set(self.measures)
        return self._table({name: column for name, column in HEADLINES.items() if name in known})

    def by_speaker(self) -> list[list[str]]:
        """Entropy reduction as in the paper's Table 1, if there are a few speakers."""
        columns = {
            name: (name.removeprefix(_BY_SPEAKER).removesuffix(".per_phone"), 4)
            for name in self.measures
            if name.startswith(_BY_SPEAKER) and name.endswith(".per_phone")
        }
        wanted = 1 < len(columns) <= MOST_PRINTED_SPEAKERS
        return self._table(columns | {ENTROPY: ("overall", 4)}) if wanted else []

    def to_json(self) -> dict[str, Any]:
        return {
            "rows": [
                {key: getattr(r, key) for key in ("setting", "mean", "sd", "runs")}
                for r in self.rows
            ]
        }

    def to_csv(self) -> str:
        names = self.measures
        spread = [name for name in names if any(name in row.sd for row in self.rows)]
        header = [*self.varied, "runs", *names, *(f"{name}.sd" for name in spread)]
        rows = (
            [*r.setting.values(), len(r.runs), *map(r.mean.get, names), *map(r.sd.get, spread)]
            for r in self.rows
        )
        return format_spreadsheet([header, *rows])
