"""Finds the sound classes of phone transcripts, and writes them out."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from ..corpus.selection import Selection
from ..corpus.transcripts import read_transcripts
from ..formats.count_table import read_count_table
from ..formats.table import format_spreadsheet
from ..pages.sound_classes import render
from ..parallel.context import Context
from ..phonotactics.bigrams import count_bigrams
from ..phonotactics.induction import EDGE, ClassOptions, SoundClasses, induce
from ..plugin import contracts
from ..results import segmenter_model as model
from ..stages import settings
from ..storage import ownership
from ..storage.checksums import digest
from .paths import Paths, StrPath, as_paths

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
