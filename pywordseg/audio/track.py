"""What a decoder gives."""

from typing import NamedTuple

from ..data import Floats


class Header(NamedTuple):
    duration: float
    """The seconds that decode, whatever the file claims."""
    rate: int
    channels: int
    cut_short: bool
    """Whether the file claims more than it holds."""


class Block(NamedTuple):
    samples: Floats
    """They have a column for each channel."""
    rate: int
