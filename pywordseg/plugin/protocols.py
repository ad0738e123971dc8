"""What a plugin of each kind must offer."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Protocol, Self, runtime_checkable

from pydantic import BaseModel, ConfigDict

from ..data import (
    Alignment,
    Clip,
    Flags,
    Floats,
    Frames,
    Ints,
    Lexicon,
    MatchGraph,
    Recording,
    Transcript,
)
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
    """Turns audio into frames."""

    @property
    def step(self) -> float:
        """The seconds from one frame to the next."""

    def extract(self, clip: Clip) -> Floats:
        """Gives one row for each frame. Several threads may call it at once."""


@runtime_checkable
class Matcher(Protocol):
    """Finds the fragments that sound alike."""

    def match(self, frames: Frames, context: Context) -> MatchGraph:
        """Gives the fragments of one group of utterances, and the edges between them."""


@runtime_checkable
class Clusterer(Protocol):
    """Groups the fragments of a graph."""

    def cluster(self, graph: MatchGraph, context: Context) -> Ints:
        """Gives a label for each fragment. A negative label leaves it out."""


@runtime_checkable
class Evaluator(Protocol):
    """Scores clusters against gold."""

    def evaluate(self, lexicon: Lexicon, gold: Alignment, context: Context) -> Scores:
        """Gives numbers by name, nested at will. None stands for a score that is undefined."""


@runtime_checkable
class Segmenter(Protocol):
    """Cuts phone transcripts into words."""

    def learn(self, transcript: Transcript, context: Context) -> Learned:
        """Gives all that `parser` needs, in a form that JSON can hold."""

    def parser(self, learned: Learned) -> Callable[[Transcript], Flags]:
        """Gives a function that says which phones end a word. It may meet new phones."""


@runtime_checkable
class Normalises(Protocol):
    """Features whose frames are normalised over the corpus."""

    def normalise(self, frames: Frames, context: Context) -> Frames | Floats:
        """Gives the frames with new values, or those values alone. It is called once."""


@runtime_checkable
class ExtractsMany(Protocol):
    """Features that are cheaper for many clips at once."""

    def extract_many(self, clips: Sequence[Clip], context: Context) -> Sequence[Floats]:
        """Gives each clip's frames, in place of `extract`. The clips come in the corpus's order, in
        batches that do not depend on threads or machines."""


@runtime_checkable
class Inspects(Protocol):
    """Features that check each recording before the work starts."""

    def inspect(self, recording: Recording) -> Recording:
        """Gives the recording back, or raises InputError."""


@runtime_checkable
class Fingerprints(Protocol):
    """Features that depend on a file or a model besides the audio."""

    def fingerprint(self, recording: Recording) -> str:
        """Gives a string that changes with them, so that stale work is not used."""


@runtime_checkable
class ReadsStored(Protocol):
    """Features that can make a corpus of files that are not audio."""

    def stored(self, files: Sequence[Path]) -> Sequence[tuple[str, Path]]:
        """Gives the id and the file of each recording. An empty id stands for the file's name."""


@runtime_checkable
class UsesProcesses(Protocol):
    """Features that are cheap to load, so that helper processes may each have a copy."""

    @property
    def helper_processes(self) -> bool:
        """Set this class variable to True."""


@runtime_checkable
class KeepsFrames(Protocol):
    """Features that are slow to make, so that a run keeps them for the commands that follow."""

    @property
    def keep_frames(self) -> bool:
        """Set this class variable to True."""


@runtime_checkable
class PrefersFeatures(Protocol):
    """A matcher that brings its own features, unless the user chooses others."""

    @property
    def features(self) -> str:
        """This class variable names them."""


@runtime_checkable
class Calibrates(Protocol):
    """A matcher with options that depend on the data."""

    def calibrate(self, frames: Frames, context: Context) -> Self:
        """Gives the matcher with those options settled, as run.json records it."""


@runtime_checkable
class LimitsHours(Protocol):
    """A matcher that compares everything with everything."""

    @property
    def hours_allowed(self) -> float | None:
        """More audio than this in a group is refused before any is decoded."""


@runtime_checkable
class HasCost(Protocol):
    """Features or a matcher that know roughly what they cost, so that a long run can say so."""

    def cost(self, hours: float) -> float:
        """Gives the CPU seconds of a usual core: for hours of audio, or for a group's of speech."""


@runtime_checkable
class EstimatesTime(Protocol):
    """A matcher that can tell how long it will take."""

    def cpu_seconds(self, frames: Frames, context: Context) -> float | None:
        """Gives the estimate for all the frames as one group. It is printed before matching."""


@runtime_checkable
class NeedsGoldTier(Protocol):
    """An evaluator that is skipped where the gold lacks a tier."""

    @property
    def needs(self) -> str:
        """This class variable is "words" or "phones"."""


PROTOCOLS: dict[str, Any] = {
    "features": Features,
    "matchers": Matcher,
    "clusterers": Clusterer,
    "evaluators": Evaluator,
    "segmenters": Segmenter,
}
OPTIONAL_PARTS: dict[str, tuple[type, ...]] = {
    "features": (
        Normalises,
        ExtractsMany,
        Inspects,
        Fingerprints,
        ReadsStored,
        UsesProcesses,
        KeepsFrames,
    ),
    "matchers": (PrefersFeatures, Calibrates, LimitsHours, EstimatesTime),
    "clusterers": (),
    "evaluators": (NeedsGoldTier,),
    "segmenters": (),
}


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
