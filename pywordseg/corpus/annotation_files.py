"""Tells which files are annotations, and in which format."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from ..errors import InputError
from ..formats import audacity, elan_text, kaldi, whisper
from ..formats.chat import read_chat
from ..formats.document import Reader
from ..formats.eaf import read_eaf
from ..formats.lena import read_its
from ..formats.rttm import read_rttm
from ..formats.subtitles import read_subtitles
from ..formats.table import find_header, read_table
from ..formats.textgrid import read_textgrid
from ..formats.transcriber import read_trs
from .files import absolute, depth_below, walk


class Format(NamedTuple):
    reader: Reader
    rank: int = 0
    """Of one recording's files, those of the lowest rank are used. A transcriber's own file comes
    before what was exported from it, and before a machine's."""
    guessed: bool = False
    """Whether files of this form are often about something else, so that a stray one is no news."""


TABLE = Format(read_table)
ELAN_TEXT = Format(elan_text.read_elan_text, 2)
AUDACITY = Format(audacity.read_labels, 3)
CHILD_PROJECT = Format(read_table, 4)
OWN_TABLE = Format(read_table, 6, guessed=True)
WHISPER = Format(whisper.read_whisper, 9, guessed=True)
BY_SUFFIX = {
    ".cha": Format(read_chat),
    ".textgrid": Format(read_textgrid),
    ".eaf": Format(read_eaf),
    ".rttm": Format(read_rttm),
    ".vad": TABLE,
    ".trs": Format(read_trs, 1),
    ".its": Format(read_its, 5),
    ".srt": Format(read_subtitles, 7),
    ".vtt": Format(read_subtitles, 8),
}
BY_CONTENTS = (".csv", ".tsv", ".txt", ".json")


class AnnotationFile(NamedTuple):
    path: Path
    format: Format
    depth: int
    """It counts the folders between the file and the path that the user gave."""


def _by_contents(path: Path) -> Format | None:
    """A corpus holds tables and texts of all kinds, and lists of clusters are among them."""
    head, suffix = "", path.suffix.lower()
    with suppress(OSError), path.open("rb") as file:
        # Without its zero bytes a UTF-16 table is noticed too, and then refused by name.
        head = file.read(1 << 16).replace(b"\0", b"").decode("ascii", "ignore")
    if suffix == ".json":
        return WHISPER if whisper.is_whisper(head) else None
    if suffix != ".csv" and elan_text.is_elan_text(head) and not find_header(head.splitlines()):
        return ELAN_TEXT
    if suffix == ".txt" and audacity.is_label_track(head):
        return AUDACITY
    header = find_header(head.splitlines()) if suffix != ".txt" else None
    if header is None or "cluster" in header.columns:
        return None
    if "segment_onset" in header.given:
        return CHILD_PROJECT
    return TABLE if "recording" in header.columns else OWN_TABLE


def _format(path: Path) -> Format | None:
    if path.name in (kaldi.SEGMENTS, kaldi.RECORDINGS):
        return Format(kaldi.read_kaldi)
    suffix = path.suffix.lower()
    return _by_contents(path) if suffix in BY_CONTENTS else BY_SUFFIX.get(suffix)


def among(files: Sequence[Path], roots: Sequence[Path]) -> list[AnnotationFile]:
    """Picks the annotations out of the files below some folders."""
    listed = {file.parent for file in files if file.name == kaldi.SEGMENTS}
    files = [f for f in files if f.name != kaldi.RECORDINGS or f.parent not in listed]
    return [AnnotationFile(f, form, depth_below(f, roots)) for f in files if (form := _format(f))]


def given(paths: Sequence[Path]) -> list[AnnotationFile]:
    """Lists the files of --segments."""
    files: list[AnnotationFile] = []
    for path in map(absolute, paths):
        if not path.exists():
            raise InputError(f"The segments {path} do not exist.")
        if not path.is_dir():
            # The user chose it, so no other file outranks it.
            files.append(AnnotationFile(path, Format((_format(path) or TABLE).reader), 0))
        elif found := among(walk(path), [path]):
            files += found
        else:
            looked = ", ".join([*BY_SUFFIX, *BY_CONTENTS, kaldi.SEGMENTS])
            raise InputError(f"{path} holds no annotation files. Looked for: {looked}.")
    return list({file.path: file for file in files}.values())
