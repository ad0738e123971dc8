"""A segmenter's saved model."""

import json
import os
from pathlib import Path
from typing import Any, Self

from pydantic import BaseModel, ValidationError

from ..data import Transcript
from ..errors import InputError
from ..formats.text import read_text
from ..plugin.protocols import Learned, Segmenter
from ..plugin.stage import Stage
from ..storage import ownership
from ..storage.checksums import digest

FORMAT = 1
FILE = "model.json"


class Model(BaseModel, frozen=True):
    """What a segmenter learned from a text."""

    format: int = FORMAT
    segmenter: str
    options: dict[str, Any]
    phones: tuple[str, ...]
    learned: dict[str, Any]
    text: str = ""
    """A hash of the text that it was learned from."""

    @classmethod
    def of(cls, stage: Stage[Segmenter], transcript: Transcript, learned: Learned) -> Self:
        options = {key: value for key, value in stage.record().items() if key != "name"}
        return cls(
            segmenter=stage.name,
            options=options,
            phones=transcript.inventory,
            learned=learned,
            text=digest(transcript),
        )

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Self:
        """From its file, or from the folder that `classes` wrote."""
        path = Path(path, FILE) if Path(path).is_dir() else Path(path)
        try:
            stored = json.loads(read_text(path))
            if stored["format"] > FORMAT:
                raise InputError(f"{path} has format {stored['format']}. Upgrade pywordseg.")
            return cls.model_validate(stored)
        except ValidationError, ValueError, KeyError, TypeError, RecursionError:
            raise InputError(
                f"{path} is no model. `classes --out` and `segment --save-model` write one."
            ) from None

    def encode(self) -> bytes:
        return self.model_dump_json().encode()

    def save(self, path: str | os.PathLike[str], force: bool = False) -> None:
        """Replaces a model of the same text, or with `force` of any text, and no other file."""
        ownership.write_file(
            Path(path), "model", self.encode(), [self.text or digest(self.learned)], force
        )
