"""The options that say which speech of a corpus is wanted, and how its annotations are read."""

from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Any

from pydantic import BeforeValidator, Field

from ..formats.text import clean_name
from ..plugin.protocols import Plugin

SILENCES = ("sil", "sp", "pau", "h#", "SIL", "<sil>", "<eps>", "<p:>", "<p>")


def _listed(given: Any) -> Any:
    return [given] if isinstance(given, str | Path) else given


def _names(given: Any) -> Any:
    given = _listed(given)
    return [clean_name(str(name)) for name in given] if isinstance(given, Iterable) else given


def _by_file(given: Any) -> Any:
    """TOML reads the key day1.eaf as a table day1 with a key eaf."""
    if isinstance(given, list):
        return {name: seconds for name, _, seconds in (str(each).rpartition("=") for each in given)}
    if not isinstance(given, dict):
        return {"": given}
    return {
        f"{name}.{rest}" if rest else name: seconds
        for name, value in given.items()
        for rest, seconds in _by_file(value).items()
    }


Names = Annotated[tuple[str, ...], BeforeValidator(_names)]


class Selection(Plugin):
    """Every function that reads a corpus takes these as keyword arguments."""

    segments: Annotated[tuple[Path, ...], BeforeValidator(_listed)] = ()
    """Annotation files or folders, in place of those beside the audio."""
    speakers: Names = ()
    """Keep these speakers alone."""
    tiers: Names = ()
    """Take utterances from these TextGrid or ELAN tiers alone."""
    channel: int = Field(0, ge=0, le=1024)
    """Use this channel, counted from 1, and not the mix."""
    offset: Annotated[dict[str, float], BeforeValidator(_by_file)] = Field(default_factory=dict)
    """Seconds to add to annotated times: one number, or one for each annotation file by name."""
    silences: Names = SILENCES
    """The labels that mean silence, besides the empty one."""
    detect_rest: bool = False
    """Detect speech in the stretches that no annotation covers, too."""
    skip_bad: bool = False
    """Go on without what cannot be read."""
