"""The keyword arguments that several public functions share, for editors and type checkers."""

from collections.abc import Iterable, Mapping
from typing import Literal, TypedDict

from .paths import Paths


class CorpusKeywords(TypedDict, total=False):
    """The keywords of every function that reads a corpus."""

    preset: str | None
    """A named set of plugins and options."""
    segments: Paths | None
    """Annotation files or folders, in place of those beside the audio."""
    speakers: str | Iterable[str] | None
    """Keep these speakers alone."""
    tiers: str | Iterable[str] | None
    """Take utterances from these tiers alone."""
    channel: int | None
    """Use this channel, counted from 1, and not the mix."""
    offset: float | Mapping[str, float] | None
    """Seconds to add to annotated times: one number, or one for each file by name."""
    silences: str | Iterable[str] | None
    """The labels that mean silence."""
    detect_rest: bool | None
    """Also detect speech where nothing is annotated."""
    skip_bad: bool | None
    """Go on without what cannot be read."""
    threads: int | None
    """How many threads to use. The default is all cores."""
    seed: int | None
    """The seed for all sampling."""


class SweepKeywords(CorpusKeywords, total=False):
    """The keywords of `sweep`, which has those of a corpus too."""

    group_by: Literal["corpus", "speaker", "recording"] | None
    """Match and cluster each group apart."""


class RunKeywords(SweepKeywords, total=False):
    """The keywords of `run`, which has those of a sweep too."""

    shuffle: bool | None
    """Match each group's utterances in a random order."""
