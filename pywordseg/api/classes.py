"""Finds the sound classes of phone transcripts, and writes them out."""

import json
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, Literal

from .. import plots
from ..corpus.selection import Selection
from ..corpus.transcripts import joined, read_parts
from ..errors import OptionError, warn
from ..formats.count_table import read_count_table
from ..formats.table import format_spreadsheet
from ..pages import sound_classes as page
from ..parallel.context import Context
from ..phonotactics.bigrams import count_bigrams
from ..phonotactics.induction import EDGE, ClassOptions, SoundClasses, induce
from ..plugin import contracts
from ..plugin.stage import configure, validated
from ..results import provenance, segmenter_model
from ..storage import ownership
from ..storage.checksums import digest
from .paths import Paths, StrPath, as_paths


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
    components: int | None = None,
    classes: int | None = None,
    normalise: Literal["columns", "rows"] | None = None,
    split: Literal["alternation", "ward"] | None = None,
) -> SoundClasses:
    """Finds the sound classes of phone transcripts, after Muzinich.

    Args:
        transcripts: Files or folders. A table of class bigram counts gives its statistics alone.
        text: A transcript, in place of files.
        out: A folder for the figures, the tables and a model.
        format: The form of plain text: tagged, phones, chars or turns.
        speakers: Keep these speakers alone.
        force: Replace the classes of another text in `out`.
        components: How many principal components the clustering uses. The default is 4.
        classes: How many classes to find, the edges among them. The default is 5.
        normalise: What is z-scored. The default is columns.
        split: How consonants are parted from vowels. The default is alternation.
    """
    if classes is not None and classes < 3:
        raise OptionError("The turn edges count as a class, so 3 gives consonants and vowels.")
    options = {"components": components, "classes": classes, "normalise": normalise, "split": split}
    given = {name: value for name, value in options.items() if value is not None}
    chosen, paths = validated(ClassOptions, given, "classes"), as_paths(transcripts)
    files = {}
    if len(paths) == 1 and not format and (table := read_count_table(paths[0])):
        found = SoundClasses(*table, classes={})
        source = digest(table)
    else:
        selection = validated(Selection, {"speakers": speakers}, "classes")
        transcript, _ = joined(read_parts(paths, format, selection, text=text))
        source = digest(transcript)
        found = induce(transcript.inventory, count_bigrams(transcript), chosen)
        if out is not None:
            stage = configure("segmenters", "class-automaton", given)
            learned = contracts.learn(stage, transcript, Context())
            files[segmenter_model.FILE] = segmenter_model.Model.of(
                stage, transcript, learned
            ).encode()
    if out is not None:
        files |= {f"{name}.csv": format_spreadsheet(rows).encode() for name, rows in _tables(found)}
        used = chosen.model_dump() if found.analysis else {}
        about = provenance.about(paths, used | ({"speakers": speakers} if speakers else {}))
        files["about.json"] = json.dumps(about, indent=1).encode()
        files |= page.files(found, about)
        ownership.write_files(Path(out), "classes", files.items(), [source], force)
        if not plots.can_plot():
            warn(plots.MISSING)
    return found
