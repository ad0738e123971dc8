"""An entry for each word: as a table, for FLEx, or as CLDF."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

from ...formats.cldf import format_cldf
from ...formats.lift import AUDIO_FOLDER, Entry, format_lift
from ...formats.table import format_spreadsheet
from ...results import clips
from ...results.reviewed import Reviewed
from ...results.word_list import Token, Word
from ...storage.checksums import digest
from .sounds import sound_files


def _elsewhere(source: Reviewed) -> dict[Word, list[Token]]:
    """Gives each named word's tokens in recordings that the run lacks."""
    entries, tokens = source.word_list.entries(), defaultdict(list)
    ids = {recording.id for recording in source.run.corpus.recordings}
    for token in source.word_list.tokens:
        if token.word and not token.rejected and token.recording not in ids:
            tokens[entries[token.word]].append(token)
    return {word: own for word, own in tokens.items() if word.form}


def _words(source: Reviewed) -> Iterator[tuple[Word, int | None]]:
    """Yields every word with its cluster, if it has one in this run."""
    for cluster in source.lexicon.clusters:
        word = source.words.get(cluster, Word(id=digest(source.name(cluster), source.run.counts)))
        yield word.model_copy(update={"form": source.name(cluster)}), cluster
    here = {source.words.get(cluster) for cluster in source.lexicon.clusters}
    listed = dict.fromkeys(source.word_list.entries().values())
    yield from ((word, None) for word in listed if word.form and word not in here)


def word_table(source: Reviewed) -> str:
    rows, elsewhere = list(source.lexicon.rows()), _elsewhere(source)
    header = ("form", "gloss", "note", "count", "speakers", "recording", "start", "end", "cluster")
    table: list[Sequence[object]] = [header]
    for word, cluster in _words(source):
        own = [] if cluster is None else [rows[row] for row in source.best_rows(cluster)]
        places = [row[1:4] for row in own]
        places += [(t.recording, t.start, t.end) for t in elsewhere.get(word, ())]
        speakers = len({row[4] for row in own}) or ""
        best = places[0] if places else ("", "", "")
        table.append((word.form, word.gloss, word.note, len(places), speakers, *best, cluster))
    return format_spreadsheet(table)


def _sound_name(word: Word) -> str:
    """It needs no escaping in a link, and no other word's sound replaces it in a FLEx project."""
    letters = re.sub(r"[^A-Za-z0-9]", "", unicodedata.normalize("NFD", word.form))[:40]
    return f"{letters or 'word'}_{digest(word.id)[:8]}.wav"


def dictionary_files(
    source: Reviewed, form: str, language: str, gloss_language: str, audio: Sequence[Path]
) -> Iterator[tuple[str, bytes]]:
    entries, sounds = [], {}
    has_audio = clips.has_audio(source.run.corpus)
    for word, cluster in _words(source):
        sound = _sound_name(word) if cluster is not None and has_audio else ""
        entries.append(Entry(word.id, word.form, word.gloss, word.note, sound))
        if sound and cluster is not None:
            sounds[source.best_rows(cluster)[0]] = f"{AUDIO_FOLDER}/{sound}"
    if form == "lift":
        yield "lexicon.lift", format_lift(entries, language, gloss_language).encode()
    else:
        yield from ((name, text.encode()) for name, text in format_cldf(entries, language).items())
    yield from sound_files(source, sounds, audio)
