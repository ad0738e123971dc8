"""A square table of class bigram counts, as TSV or CSV, with the names along both sides."""

import csv
import re
from pathlib import Path

import numpy as np

from ..data import Ints
from ..errors import InputError
from .text import clean_name, read_text

_COUNT = re.compile(r"[0-9]{1,14}(\.0)?")


def read_count_table(path: Path) -> tuple[tuple[str, ...], Ints] | None:
    """None if the file is something else."""
    if path.suffix.lower() not in (".tsv", ".csv"):
        return None
    lines = read_text(path).split("\n")
    delimiter = max("\t,;", key=lines[0].count)
    try:
        rows = [[*map(clean_name, row)] for row in csv.reader(lines, delimiter=delimiter)]
    except csv.Error:
        return None
    rows = [row for row in rows if any(row)]
    if (
        2 * sum(bool(_COUNT.fullmatch(c)) for row in rows for c in row)
        < sum(map(len, rows[1:])) + 1
    ):
        return None
    names = tuple(row[0] for row in rows[1:])
    header = [*filter(None, rows[0])][-len(names) :]
    if len({*names}) < max(len(names), 2) or sorted(names) != sorted(header):
        raise InputError(
            "a table of counts needs the same classes in its first row and its first column, and "
            "no titles or totals.",
            path,
        )
    for row in rows[1:]:
        cells = row[1 : len(names) + 1]
        if len(cells) < len(names) or not all(map(_COUNT.fullmatch, cells)):
            raise InputError(f"the row '{row[0]}' needs {len(names)} whole counts.", path)
    columns = [1 + header.index(name) for name in names]
    return names, np.array([[int(float(row[k])) for k in columns] for row in rows[1:]])
