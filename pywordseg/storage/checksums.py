"""Hashes of files, of values and of source code."""

import dataclasses
import hashlib
import json
import os
import pickle
import sys
import sysconfig
from collections.abc import Iterator
from pathlib import Path
from types import ModuleType

import numpy as np

from ..errors import InputError
from .memmap import pieces

_CODE_SUFFIXES = (".py", ".so", ".pyd")


def file_hash(path: Path) -> str:
    try:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError as error:
        raise InputError(f"this cannot be read: {error.strerror}.", path) from None


def _stand_in(value: object) -> object:
    """Gives something that JSON can hold, and that differs whenever the value does."""
    if isinstance(value, np.ndarray) and not value.dtype.hasobject:
        total = hashlib.sha256(f"{value.dtype}{value.shape}".encode())
        for piece in pieces(np.atleast_1d(value)):
            total.update(np.ascontiguousarray(piece).data)
        return {"array": total.hexdigest()}
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    if isinstance(value, os.PathLike | range | slice):
        return str(value)
    if isinstance(value, set | frozenset):
        return sorted(map(digest, value))
    if dataclasses.is_dataclass(value):
        return [getattr(value, field.name) for field in dataclasses.fields(value)]
    return {"pickled": hashlib.sha256(pickle.dumps(value)).hexdigest()}


def digest(*parts: object) -> str:
    """Hashes values, with any arrays inside them."""
    return hashlib.sha256(json.dumps(parts, default=_stand_in).encode()).hexdigest()[:32]


def _code_files(module: ModuleType) -> Iterator[Path]:
    """Yields the files of a module's whole package, or of the folder that a lone module lies in."""
    top = sys.modules.get(module.__name__.partition(".")[0], module)
    file = getattr(top, "__file__", None)
    for folder in getattr(top, "__path__", ()):
        yield from (f for f in Path(folder).rglob("*") if f.suffix in _CODE_SUFFIXES)
    if file and not hasattr(top, "__path__"):
        yield from [Path(file)] if _is_installed(top) else Path(file).parent.glob("*.py")


def _is_installed(module: ModuleType) -> bool:
    """An installed library changes with its version."""
    file = Path(getattr(module, "__file__", None) or sysconfig.get_path("stdlib"))
    return "site-packages" in file.parts or file.is_relative_to(sysconfig.get_path("stdlib"))


def source_hash(cls: type) -> str:
    """Hashes the code that a class may run: its package, and the user's modules that it imports."""
    waiting, packages = [sys.modules.get(cls.__module__)], {}
    seen = {cls.__module__}
    while waiting:
        if (module := waiting.pop()) is None:
            continue
        packages[module.__name__.partition(".")[0]] = module
        # The package of the base class has a version, and is large.
        for value in list(vars(module).values()) if not _is_ours(module.__name__) else ():
            name = value.__name__ if isinstance(value, ModuleType) else type(value).__module__
            name = getattr(value, "__module__", name) if callable(value) else name
            if isinstance(name, str) and name not in seen and not _is_ours(name):
                seen.add(name)
                if name in sys.modules and not _is_installed(sys.modules[name]):
                    waiting.append(sys.modules[name])
    files = sorted({file for module in packages.values() for file in _code_files(module)})
    # A class in a notebook has no file.
    methods = [getattr(value, "__code__", None) for value in vars(cls).values()]
    inline = [(c.co_code.hex(), c.co_names, str(c.co_consts)) for c in methods if c and not files]
    return digest([file_hash(file) for file in files if file.is_file()], inline)


def _is_ours(module: str) -> bool:
    return module.partition(".")[0] == __name__.partition(".")[0]
