"""Finds the sound classes of phone transcripts, and writes them out."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from .. import contracts, ownership, settings
from ..checksums import digest
from ..context import Context
from ..formats.count_table import read_count_table
from ..formats.table import format_spreadsheet
from ..pages.sound_classes import render
from ..paths import Paths, StrPath, as_paths
from ..selection import Selection
from . import model
from .bigrams import count_bigrams
from .induction import EDGE, ClassOptions, SoundClasses, induce
from .reading import read_transcripts

PAGE = "classes.html"


def _square(names: Sequence[str], table: Any) -> list[Sequence[object]]:
    return [["", *names], *([name, *row] for name, row in zip(names, table.tolist(), strict=True))]


def _tables(found: SoundClasses) -> Iterator[tuple[str, list[Sequence[object]]]]:
    for name, table in found.tables().items():
        yield name, _square(found.names, table)
    if analysis := found.analysis:
        yield "classes", [("phone", "class"), *found.classes.items()]
        yield "bigrams", _square([*analysis.inventory, EDGE], analysis.bigrams)
        yield "variance", [("component", "share"), *enumerate(found.variance.tolist(), 1)]
        count = min(analysis.options.components, len(found.variance))
        header = [f"{side}{k}" for side in "uv" for k in range(1, count + 1)]
        scores = (side[:, :count].tolist() for side in analysis.factors[1:])
        rows = zip([*analysis.inventory, "turn start", "turn end"], *scores, strict=True)
        yield "factors", [["phone", *header], *([name, *u, *v] for name, u, v in rows)]


def classes(
    transcripts: Paths = (),
    *,
    text: str | None = None,
    out: StrPath | None = None,
    format: str | None = None,
    speakers: Sequence[str] = (),
    force: bool = False,
    **options: Any,
) -> SoundClasses:
    """The sound classes of files or folders, or else of `text`. A table of class bigram counts
    gives its statistics alone. `options` are components, classes and normalise. `force` replaces
    the classes of another text in `out`."""
    given = {name: value for name, value in options.items() if value is not None}
    chosen, paths = settings.validated(ClassOptions, given, "classes"), as_paths(transcripts)
    files = {}
    if len(paths) == 1 and not format and (table := read_count_table(paths[0])):
        found = SoundClasses(*table, classes={})
        source = digest(table)
    else:
        selection = settings.validated(Selection, {"speakers": speakers}, "classes")
        transcript, _ = read_transcripts(paths, format, selection, text=text)
        source = digest(transcript)
        found = induce(transcript.inventory, count_bigrams(transcript), chosen)
        if out is not None:
            stage = settings.configure("segmenters", "class-automaton", given)
            learned = contracts.learn(stage, transcript, Context())
            files[model.FILE] = model.Model.of(stage, transcript, learned).encode()
    if out is not None:
        files |= {f"{name}.csv": format_spreadsheet(rows).encode() for name, rows in _tables(found)}
        files[PAGE] = render(found, paths[0].name if paths else "text").encode(errors="replace")
        ownership.write_files(Path(out), "classes", files.items(), [source], force)
    return found
