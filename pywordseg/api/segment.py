"""Segments phone transcripts into words."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np

from ..corpus import transcripts
from ..corpus.transcripts import joined, read_parts, times_of
from ..data import Flags, Transcript
from ..errors import InputError, OptionError, PluginError, some, warn
from ..formats.document import Interval
from ..formats.phone_text import WORD_TAG
from ..parallel.context import Context
from ..plugin import contracts
from ..plugin.protocols import Scores, Segmenter
from ..plugin.stage import Choice, Stage, configure, validated
from ..results.segmenter_model import Model
from ..scoring import segmentation
from ..stages import settings
from ..stages.settings import General
from ..storage import ownership
from ..storage.checksums import digest
from .export.tiers import timed_word_files
from .paths import Paths, StrPath, as_paths

DEFAULT_SEGMENTER = "lexicon"
STREAM = "standard input"


@dataclass(frozen=True, eq=False)
class Segmentation:
    """A transcript with its words marked."""

    transcript: Transcript
    ends: Flags
    """Which phones end a word."""
    model: Model
    scores: Scores | None
    """`token`, `type` and `boundary`, where the input marks words."""
    times: Sequence[Interval] | None = field(default=None, repr=False)
    """Each phone's recording, start, end and speaker, where the input has them."""

    def _lines(self, endings: tuple[str, str, str]) -> list[str]:
        """These follow a phone, a word's last phone and an utterance's."""
        text = self.transcript
        forms = [phone + after for after in endings for phone in text.inventory]
        codes = text.phones + len(text.inventory) * (self.ends.astype(np.int64) + text.final)
        return "".join(map(forms.__getitem__, codes.tolist())).split("\n")[:-1]

    @cached_property
    def utterances(self) -> list[str]:
        """With spaces between words."""
        return self._lines(("", " ", "\n"))

    @cached_property
    def tagged(self) -> list[str]:
        """With spaces between phones, and ;eword after each word."""
        return self._lines((" ", f" {WORD_TAG} ", f" {WORD_TAG}\n"))

    def export(self, out: StrPath, force: bool = False) -> list[Path]:
        """Writes words.class, with a class for each word type, and a TextGrid for each
        recording."""
        if self.times is None:
            raise OptionError(
                "Only timed phones can be exported: a .phn, CTM, label or TextGrid file."
            )
        text, words = self.transcript, []
        for first, end in pairwise([0, *(np.flatnonzero(self.ends) + 1).tolist()]):
            phones = " ".join(text.inventory[code] for code in text.phones[first:end].tolist())
            words.append(self.times[first]._replace(end=self.times[end - 1].end, label=phones))
        files = timed_word_files(words)
        return ownership.write_files(Path(out), "segmentation", files, [digest(text)], force)


def _configured(
    choice: Choice | None, options: Mapping[str, Any] | None, model: Model | None
) -> Stage[Segmenter]:
    given = settings.by_stage(options or {})
    settings.require_stages(given, ["segmenter"])
    values = given.get("segmenter", {})
    if model is None:
        return configure("segmenters", choice or DEFAULT_SEGMENTER, values)
    name = configure("segmenters", choice, {}).name if choice else model.segmenter
    if name != model.segmenter:
        raise OptionError(
            f"The model is one of '{model.segmenter}'. For one of '{name}', use --save-model."
        )
    return configure("segmenters", choice or name, model.options | values)


class Parser:
    """Applies a model to new text."""

    def __init__(
        self,
        model: Model | StrPath,
        segmenter: Choice | None = None,
        options: Mapping[str, Any] | None = None,
    ) -> None:
        self.model = model if isinstance(model, Model) else Model.load(model)
        try:
            stage = _configured(segmenter, options, self.model)
            self._parse = contracts.parser(stage, self.model.learned)
        except PluginError as error:
            if isinstance(model, Model):
                raise
            raise InputError(f"The model {model} cannot be used. {error}") from error
        self._met = set(self.model.phones)
        self._parts: list[transcripts.Part] = []
        self._ends: list[Flags] = []

    def parse(self, transcript: Transcript, gold: Flags | None = None) -> Segmentation:
        if unseen := [phone for phone in transcript.inventory if phone not in self._met]:
            warn(f"The model has not seen these phones: {some(unseen, 20)}.")
            self._met.update(unseen)
        ends = self._parse(transcript)
        scores = None if gold is None else segmentation.score(transcript, ends, gold)
        return Segmentation(transcript, ends, self.model, scores)

    def stream(
        self, lines: Iterable[str], format: str | None = None, tagged: bool = False
    ) -> Iterator[str]:
        """Each utterance with spaces between its words, or tagged, as soon as its line is read."""
        transcripts.require_form(format)
        self._parts, self._ends = [], []
        for number, line in enumerate(map(transcripts.composed, lines), 1):
            form = format or transcripts.form_of(
                line, f"{STREAM}, line {number}", self.model.phones
            )
            part = transcripts.parse_lines([(number, line)], form, STREAM)
            if part.utterances:
                result = self.parse(transcripts.joined([part])[0])
                if form == "phones":  # if other lines mark words, these are words of one phone
                    part = transcripts.Part([[[phone] for phone in line.split()]], False)
                self._parts.append(part)
                self._ends.append(result.ends)
                yield from result.tagged if tagged else result.utterances

    def scores(self) -> Scores | None:
        """Of the last stream so far, if it marks words."""
        if not any(part.marked for part in self._parts):
            return None
        transcript, gold = transcripts.joined([part._replace(marked=True) for part in self._parts])
        assert gold is not None
        return segmentation.score(transcript, np.concatenate(self._ends), gold)


def segment(
    transcripts: Paths = (),
    segmenter: Choice | None = None,
    *,
    text: str | None = None,
    format: str | None = None,
    model: Model | StrPath | None = None,
    options: Mapping[str, Any] | None = None,
    speakers: Sequence[str] = (),
    seed: int = 0,
) -> Segmentation:
    """Segments phone transcripts into words.

    Args:
        transcripts: Files or folders.
        segmenter: A plugin or its name. The default is lexicon, or the model's.
        text: A transcript, in place of files.
        format: The form of plain text: tagged, phones, chars or turns.
        model: Apply this model, and learn nothing.
        options: The segmenter's options, as in {"segmenter.passes": 4}.
        speakers: Keep these speakers alone.
        seed: The seed for all sampling.
    """
    general = validated(General, {"speakers": speakers, "seed": seed}, "segment")
    parser = Parser(model, segmenter, options) if model else None
    stage = None if parser else _configured(segmenter, options, None)
    known = parser.model.phones if parser else ()
    parts = read_parts(as_paths(transcripts), format, general, known, text)
    transcript, gold = joined(parts)
    if stage:
        learned = contracts.learn(stage, transcript, Context(general.threads, general.seed))
        parser = Parser(Model.of(stage, transcript, learned), segmenter)
    assert parser
    return replace(parser.parse(transcript, gold), times=times_of(parts))
