"""Writes a lexicon in other tools' formats."""

import re
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from ...errors import OptionError, warn
from ...formats.class_file import format_class_file
from ...graph import with_singletons
from ...results.notebook import fragment_table
from ...results.run import EXPORTS, Run, source_marks
from ...storage import ownership
from ..finished_run import opened, reviewed
from ..paths import Paths, StrPath, as_paths
from . import entries, sounds, tiers


def _with_all_pieces(run: Run) -> Run:
    whole = replace(run, clusters=with_singletons(run.clusters))
    seconds = float((whole.lexicon.end - whole.lexicon.start).sum())
    if seconds < run.corpus.speech_seconds / 2:
        warn(
            f"This run's pieces last {seconds / run.corpus.speech_seconds:.0%} of its utterances. "
            "Only seed-extend cuts all speech into pieces."
        )
    return whole


def export(
    source: Run | StrPath,
    format: str,
    out: StrPath,
    *,
    labels: Paths | None = None,
    audio: Paths = (),
    all_pieces: bool = False,
    labelled_only: bool = False,
    into: StrPath | None = None,
    language: str = "qaa",
    gloss_language: str = "en",
    force: bool = False,
) -> list[Path]:
    """Writes a run's clusters in another tool's format, and gives the files.

    Args:
        source: A run or its folder.
        format: textgrid, eaf, audacity, csv, class, clips, wordlist, lift or cldf.
        out: The folder to write to.
        labels: Files of labels, which are merged. The default is the run's labels.json.
        audio: Where the recordings are now, if they have moved.
        all_pieces: Give each piece that is in no cluster one of its own, for a full segmentation.
        labelled_only: Leave out the clusters that have no name.
        into: A folder of the user's own TextGrid or .eaf files, to copy with tiers added.
        language: The words' language tag, for lift and cldf. The default is for an unlisted one.
        gloss_language: That of the glosses and notes, for lift.
        force: Replace an export of another run.
    """
    if format not in EXPORTS:
        raise OptionError(f"'{format}' is not a format. Choose from: {', '.join(EXPORTS)}.")
    if into is not None and format not in ("textgrid", "eaf"):
        raise OptionError("--into goes with --format textgrid or --format eaf.")
    for tag in (language, gloss_language):
        if not re.fullmatch(r"[A-Za-z]{2,8}(-[A-Za-z0-9]{1,8})*", tag):
            raise OptionError(f"'{tag}' is not a language tag, such as mdw or fr.")
    run, folder, folders = opened(source), Path(out), as_paths(audio)
    words = reviewed(_with_all_pieces(run) if all_pieces else run, labels)
    if labelled_only and not len((words := words.named()).lexicon):
        warn("No cluster has a name, so --labelled-only leaves nothing.")
    contents: Iterable[tuple[str, bytes]]
    if into is not None:
        contents = tiers.copies(words, format, Path(into), folder)
    elif format == "clips":
        contents = sounds.clip_files(words, folders)
    elif format in ("lift", "cldf"):
        contents = entries.dictionary_files(words, format, language, gloss_language, folders)
    elif format in tiers.SUFFIXES:
        contents = (
            (n, text.encode()) for n, text in tiers.new_files(words, format, folder, folders)
        )
    elif format == "wordlist":
        contents = [("wordlist.csv", entries.word_table(words).encode())]
    elif format == "csv":
        contents = [("lexicon.csv", fragment_table(words).to_csv().encode())]
    else:
        contents = [("lexicon.class", format_class_file(words.lexicon).encode())]
    files = ownership.write_files(folder, format, contents, source_marks(run), force)
    return [file for file in files if not file.name.startswith(".")]
