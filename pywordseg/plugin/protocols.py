"""What a plugin of each kind must offer."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, Protocol, runtime_checkable

from pydantic import BaseModel, ConfigDict

from ..data import Alignment, Clip, Flags, Floats, Frames, Ints, Lexicon, MatchGraph, Transcript
from ..parallel.context import Context

Scores = dict[str, Any]
Learned = dict[str, Any]


class Plugin(BaseModel):
    """The base of every plugin. Its options are its fields, each documented by a string below."""

    model_config = ConfigDict(
        frozen=True,
        extra="forbid",
        allow_inf_nan=False,
        use_attribute_docstrings=True,
        defer_build=True,
    )


@runtime_checkable
class Features(Protocol):
    """Optional: `normalise(frames, context) -> Frames`, called once with the whole corpus,
    and `inspect(recording) -> Recording`, which may raise InputError before the work starts."""

    @property
    def step(self) -> float:
        """Seconds from one frame to the next."""

    def extract(self, clip: Clip) -> Floats:
        """One row a frame. Several threads may call it at once."""


@runtime_checkable
class Matcher(Protocol):
    """Optional: the class variable `features` names the features that it is meant for, and
    `calibrate(frames, context) -> Matcher` settles the options that depend on the data."""

    def match(self, frames: Frames, context: Context) -> MatchGraph: ...


@runtime_checkable
class Clusterer(Protocol):
    def cluster(self, graph: MatchGraph, context: Context) -> Ints:
        """A label for each fragment. A negative label leaves it out."""


@runtime_checkable
class Evaluator(Protocol):
    """Optional: the class variable `needs` is the tier it needs, "words" or "phones"."""

    def evaluate(self, lexicon: Lexicon, gold: Alignment, context: Context) -> Scores:
        """Numbers by name, nested at will. None stands for a score that is undefined."""


@runtime_checkable
class Segmenter(Protocol):
    def learn(self, transcript: Transcript, context: Context) -> Learned:
        """All that `parser` needs, in a form that JSON can hold."""

    def parser(self, learned: Learned) -> Callable[[Transcript], Flags]:
        """A function that says which phones end a word. It may meet new phones."""


@dataclass(frozen=True)
class Preset:
    """A named set of plugins and options."""

    description: str
    features: str
    matcher: str
    clusterer: str
    evaluators: tuple[str, ...] = ("entropy-reduction", "zerospeech", "words")
    options: Mapping[str, Any] = field(default_factory=dict)
    """Keyed as on the command line, as in "matcher.window"."""
