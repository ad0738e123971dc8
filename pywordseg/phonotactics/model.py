"""A segmenter's saved model."""

import json
import os
from contextlib import suppress
from pathlib import Path
from typing import Any, Self

from pydantic import BaseModel, ValidationError

from .. import output
from ..errors import InputError, OutputError
from ..formats.text import read_text
from ..interfaces import Learned, Segmenter
from ..settings import Stage

FORMAT = 1
FILE = "model.json"


class Model(BaseModel, frozen=True):
    """What a segmenter learned from a text."""

    format: int = FORMAT
    segmenter: str
    options: dict[str, Any]
    phones: tuple[str, ...]
    learned: dict[str, Any]

    @classmethod
    def of(cls, stage: Stage[Segmenter], phones: tuple[str, ...], learned: Learned) -> Self:
        options = {key: value for key, value in stage.record().items() if key != "name"}
        return cls(segmenter=stage.name, options=options, phones=phones, learned=learned)

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Self:
        """From its file, or from the folder that `classes` wrote."""
        path = Path(path, FILE) if Path(path).is_dir() else Path(path)
        try:
            stored = json.loads(read_text(path))
            if stored["format"] > FORMAT:
                raise InputError(f"{path} has format {stored['format']}. Upgrade pywordseg.")
            return cls.model_validate(stored)
        except (ValidationError, ValueError, KeyError, TypeError, RecursionError):
            raise InputError(
                f"{path} is no model. `classes --out` and `segment --save-model` write one."
            ) from None

    def encode(self) -> bytes:
        return self.model_dump_json().encode()

    def save(self, path: str | os.PathLike[str]) -> None:
        """Replaces an earlier model, and no other file."""
        if os.path.lexists(path):
            earlier = None
            with suppress(InputError):
                earlier = Path(path).is_file() and self.load(path)
            if not earlier:
                raise OutputError(f"{path} is not a model, and would be lost. Choose another name.")
        output.replace_file(Path(path), self.encode())
