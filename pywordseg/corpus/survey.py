"""What a run would use and skip."""

from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

from ..data import Corpus, Utterance
from ..errors import Problem, counted, some
from .speech_tiers import TierUse


@dataclass(frozen=True)
class Survey:
    """What a run would use and skip."""

    corpus: Corpus
    """A stretch that is left to speech detection is one utterance here, from end to end."""
    annotations: dict[str, list[Path]]
    """The files that each annotated recording's utterances come from, by its id."""
    skipped: dict[Path, str]
    """The recordings that are left out, and why."""
    problems: list[Problem]
    tiers: dict[Path, list[TierUse]] = field(default_factory=dict)
    """Every tier of every annotation file, and why it is used or not."""
    to_detect: frozenset[Utterance] = frozenset()
    """The utterances of `corpus` that are left to speech detection."""
    unannotated: dict[str, float] = field(default_factory=dict)
    """The seconds of each annotated recording that are left out because nothing annotates them."""

    @property
    def errors(self) -> list[Problem]:
        return [problem for problem in self.problems if problem.error]

    def describe(self) -> str:
        files = {file for files in self.annotations.values() for file in files}
        kinds = Counter(file.suffix or file.name for file in files)
        listed = ", ".join(f"{count} {kind}" for kind, count in sorted(kinds.items()))
        parts = []
        if files:
            parts.append(f"from annotations ({listed}) in {len(self.annotations)}")
        if detected := {utterance.recording for utterance in self.to_detect}:
            parts.append(f"from speech detection in {len(detected)}")
        text = (
            f"{counted(len(self.corpus.recordings), 'recording')}. Utterances: "
            f"{', '.join(parts) or 'none'}. Speakers: {some(self.corpus.speakers, 8) or 'none'}."
        )
        minutes = sum(self.unannotated.values()) / 60
        return (
            f"{text} Not annotated, and left out: {minutes:.1f} minutes."
            if minutes >= 0.05
            else text
        )
