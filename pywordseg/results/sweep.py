"""The results of a sweep: a row for each setting, with its mean and spread over seeds."""

import statistics
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar

from ..formats.text import is_number
from ..formats.tidy import Table

if TYPE_CHECKING:
    import pandas

ENTROPY = "entropy-reduction.per_phone"
NED, COVERAGE = "zerospeech.ned", "zerospeech.coverage"
# The measures that are printed, with their headings and decimals. The files hold them all.
HEADLINES = {
    "clusters": ("clusters", 0),
    "largest": ("largest", 0),
    "impure": ("impure ↓", 0),
    NED: ("NED ↓", 3),
    COVERAGE: ("coverage ↑", 3),
    "zerospeech.token.fscore": ("token F ↑", 3),
    "words.tokens": ("words ↑", 0),
    ENTROPY: ("entropy reduction ↑", 4),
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
    about: dict[str, Any] = field(default_factory=dict)
    """The corpus, the options that all rows share, and the version."""
    legend: ClassVar[str] = "↑ higher is better, ↓ lower is better, * marks the best."

    @property
    def varied(self) -> list[str]:
        return [*self.rows[0].setting]

    @property
    def measures(self) -> list[str]:
        return [*{name: None for row in self.rows for name in row.mean}]

    def _table(self, columns: Mapping[str, tuple[str, int]]) -> list[list[str]]:
        table = [[*self.varied], *([*row.setting.values()] for row in self.rows)]
        for name, (heading, decimals) in columns.items():
            means = [row.mean[name] for row in self.rows if name in row.mean]
            best = {"↑": max, "↓": min}.get(heading[-1]) if len(set(means)) > 1 else None
            table[0].append(heading)
            for row, cells in zip(self.rows, table[1:], strict=True):
                is_best = best is not None and row.mean.get(name) == best(means)
                cells.append("*" * is_best + row.cell(name, decimals))
        return table

    def headlines(self) -> list[list[str]]:
        """A header and rows of text."""
        known = set(self.measures)
        return self._table({name: column for name, column in HEADLINES.items() if name in known})

    def by_speaker(self) -> list[list[str]]:
        """Entropy reduction as in the paper's Table 1, if there are a few speakers."""
        columns = {
            name: (name.removeprefix(_BY_SPEAKER).removesuffix(".per_phone") + " ↑", 4)
            for name in self.measures
            if name.startswith(_BY_SPEAKER) and name.endswith(".per_phone")
        }
        wanted = 1 < len(columns) <= MOST_PRINTED_SPEAKERS
        return self._table(columns | {ENTROPY: ("overall ↑", 4)}) if wanted else []

    def to_json(self) -> dict[str, Any]:
        return {
            "about": self.about,
            "rows": [
                {key: getattr(r, key) for key in ("setting", "mean", "sd", "runs")}
                for r in self.rows
            ],
        }

    def _tidy(self) -> Table:
        names = self.measures
        spread = [name for name in names if any(name in row.sd for row in self.rows)]
        scores = dict.fromkeys([*names, *(f"{name}.sd" for name in spread)], float)
        rows = [
            [*r.setting.values(), len(r.runs), *map(r.mean.get, names), *map(r.sd.get, spread)]
            for r in self.rows
        ]
        return Table({**dict.fromkeys(self.varied, str), "runs": int, **scores}, rows)

    def to_csv(self) -> str:
        return self._tidy().to_csv()

    def to_pandas(self) -> "pandas.DataFrame":
        """Gives a row for each setting. An option whose values are all numbers is numeric."""
        frame = self._tidy().to_pandas()
        for name in self.varied:
            if all(is_number(row.setting[name]) for row in self.rows):
                frame[name] = frame[name].astype(float)
        return frame
