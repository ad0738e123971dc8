"""The page on which people hear, name and correct a run's clusters, with a server behind it."""

import json
import threading
from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import BaseModel, Field

from ..errors import InputError, OptionError
from ..matchers.spotting.spotter import Examples, Spotter, winners
from ..pages import lexicon, pictures, sound
from ..pages.server import Routes, Server
from ..parallel.context import Context
from ..results import clips
from ..results.labels import LABELS, read_labels, save_labels
from ..results.reviewed import apply_word_list
from ..results.run import Run
from ..results.word_list import LONGEST_TOKEN, Seconds, WordList, with_edits
from ..spans import Cover
from ..stages.frontend.assemble import Speech
from ..storage.atomic import locked
from . import heard
from .finished_run import gold_of, opened, reviewed, texts_of
from .nearest import nearest_clusters
from .paths import Paths, StrPath, as_paths
from .pipeline import is_demo
from .tag.reference import REJECTIONS, WORD_EXAMPLES

CANDIDATES = 20

Places = list[tuple[str, Seconds, Seconds]]


class _Exchange(BaseModel):
    version: str
    edits: WordList


class _Clip(BaseModel):
    recording: int = Field(ge=0)
    channel: int = Field(ge=0)
    start: Seconds
    end: Seconds


class _Search(BaseModel):
    examples: Places
    rejected: Places
    taken: Places


class _Labels:
    """The run's labels.json, which other tabs, servers and editors may change too."""

    def __init__(self, run: Run, folder: Path) -> None:
        self.run, self.path, self.lock = run, folder / LABELS, threading.Lock()
        self.version, self.listed = "", WordList()

    def _stamp(self) -> str:
        found = self.path.stat() if self.path.exists() else None
        return f"{found.st_ino} {found.st_mtime_ns} {found.st_size}" if found else ""

    def read(self) -> WordList:
        if (stamp := self._stamp()) != self.version and stamp:
            self.listed, self.version = read_labels(self.path, self.run), stamp
        return self.listed

    def save(self, listed: WordList) -> None:
        save_labels(self.path.parent, listed)
        self.listed, self.version = listed, self._stamp()

    def exchange(self, _: Mapping[str, str], body: bytes) -> bytes:
        """Takes a page's edits, and gives it the list if anyone else has changed that."""
        asked = _Exchange.model_validate_json(body)
        with self.lock:
            self.read()
            is_behind = asked.version != self.version
            if asked.edits.words or asked.edits.tokens:
                with locked(self.path.parent, wait=True):
                    self.save(with_edits(self.read(), asked.edits))
            return json.dumps(
                {"version": self.version, "labels": self.listed.to_json() if is_behind else None}
            ).encode()


class _Review:
    def __init__(self, run: Run, labels: _Labels, text: Paths, audio: Paths) -> None:
        self.run, self.labels, self.audio, self.context = run, labels, audio, Context()
        self.audible, self.searching = sound.utterance_covers(run.corpus, {}), threading.Lock()
        self.files: dict[int, Path] = {}
        drawn = {}
        if has_audio := clips.has_audio(run.corpus):
            self.files = clips.locate(
                run, range(len(run.corpus.recordings)), as_paths(audio), self.context
            )
            matches = pictures.best_matches(run, set())
            drawn = pictures.draw(run, matches, self.files, self.audible, self.context)
        spotter = self.heard[1] if run.frames is not None and len(run.lexicon) else None
        nearest = nearest_clusters(run, self.context, spotter)
        corrected = apply_word_list(run, WordList())
        self.data = lexicon.contents(corrected, texts_of(run, text), nearest, is_demo(run))
        self.data |= {"served": True, "hasAudio": has_audio, "pictures": drawn}

    @cached_property
    def heard(self) -> tuple[Speech, Spotter]:
        return heard.spotter_of(self.run, self.context, self.audio)

    def page(self, *_: object) -> bytes:
        with self.labels.lock:
            listed = self.labels.read().with_words(self.run.words.values())
            own: dict[str, Any] = {"labels": listed.to_json(), "version": self.labels.version}
        return lexicon.render(self.data | own)

    def clip(self, query: Mapping[str, str], _: bytes) -> bytes:
        stretch = clips.Stretch(**_Clip.model_validate(dict(query)).model_dump())
        if stretch[:2] not in self.audible or stretch.recording not in self.files:
            raise InputError("This is not of this run's audio.")
        if not 0 < stretch.end - stretch.start <= LONGEST_TOKEN + 2 * sound.CONTEXT:
            raise InputError("This stretch is empty or too long.")
        [samples] = sound.read_levelled(self.files, [stretch], self.audible, Context(threads=1))
        return clips.as_wav(samples)

    def more(self, _: Mapping[str, str], body: bytes) -> bytes:
        asked = _Search.model_validate_json(body)
        with self.searching:
            speech, spotter = self.heard
            true, false, taken = (
                spans[spans[:, 1] > 0]
                for own in (asked.examples, asked.rejected, asked.taken)
                for spans in [heard.spans_in(speech, own)]
            )
            if not len(true):
                raise InputError("This word has no token in the run's speech to go by.")
            chosen = true[heard.spread(range(len(true)), WORD_EXAMPLES)]
            spans = np.concatenate([chosen, false[-REJECTIONS:]])
            rejected = np.arange(len(spans)) >= len(chosen)
            examples = Examples(spans, np.zeros(len(spans), np.int64), rejected)
            found = spotter.find(
                examples, np.ones(len(speech.frames.values), bool), len(true) + len(false)
            )
        known = Cover(map(tuple, np.concatenate([true, false, taken]).tolist()))
        found = winners(found, known).select(slice(CANDIDATES))
        homes, times = heard.times_of(speech, found.spans)
        ids = [speech.corpus.recordings[speech.corpus.utterances[k].recording].id for k in homes]
        return json.dumps(
            [*zip(ids, *times.T.tolist(), found.confidence.tolist(), strict=True)]
        ).encode()


def review(
    source: StrPath | Run,
    *,
    gold: Paths = (),
    labels: Paths = (),
    text: Paths = (),
    audio: Paths = (),
    port: int = 0,
) -> Server:
    """Starts to serve a run's page on this machine. Every edit is saved to its labels.json at once.

    Args:
        source: A run that has a folder, or that folder.
        gold: The default is the run's.
        labels: Files of labels to merge into the run's labels.json first.
        text: Tables of untimed text, besides that of the run's annotations.
        audio: Where the recordings are now, if they have moved.
        port: The default is a free one.
    """
    run = opened(source)
    if not (folder := run.folder):
        raise OptionError("This run has no folder to keep labels in. Run again with `out`.")
    run, stored = replace(run, gold=gold_of(run, gold)), _Labels(run, folder)
    own = _Review(run, stored, text, audio)
    with locked(folder, wait=True):
        given = [path for path in as_paths(labels) if path.resolve() != stored.path.resolve()]
        whole = reviewed(run, [*filter(Path.exists, [stored.path]), *given]).word_list
        if given:
            stored.save(whole)
    routes: Routes = {
        ("GET", ""): (own.page, "text/html"),
        ("GET", "audio"): (own.clip, "audio/wav"),
        ("POST", "labels"): (stored.exchange, "application/json"),
        ("POST", "more"): (own.more, "application/json"),
    }
    return Server(routes, port)
