"""Sets up what a command works in: its folder, its threads and its workers."""

import shutil
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from itertools import count
from pathlib import Path
from typing import Any

from ..errors import OutputError
from ..parallel.blas import one_blas_thread
from ..parallel.context import Context
from ..parallel.progress import progress_bars
from ..results import run
from ..stages.settings import General, Settings
from ..storage import ownership
from ..storage.atomic import LOCK, locked, writing_to
from ..storage.checkpoints import Checkpoints
from ..storage.checksums import digest
from ..storage.memmap import reuse_memory
from ..version import software
from .paths import StrPath

# What an unfinished run has finished lies in this folder.
WORK = ".pywordseg-work"


def request_of(paths: Sequence[Path], *settings: Settings) -> object:
    """Gives what makes two commands the same."""
    return [path.absolute() for path in paths], [
        each.record() | {"threads": 0} for each in settings
    ]


@contextmanager
def working(
    general: General, progress: bool, folder: Path | None = None, scheduler: Any = None
) -> Iterator[Context]:
    """With a held `folder`, finished blocks of work are kept there."""
    reuse_memory()
    with ExitStack() as stack:
        kept, executor = folder and folder.absolute() / WORK, None
        if scheduler is not None:
            from ..parallel.dask import connected

            executor = stack.enter_context(connected(scheduler))
            # Workers share the current folder sooner than the temporary one.
            temporary = tempfile.TemporaryDirectory
            kept = kept or Path(stack.enter_context(temporary("", WORK, Path.cwd(), True)))
        stack.enter_context(one_blas_thread())
        bars = stack.enter_context(progress_bars(progress))
        checkpoints = Checkpoints(kept).within(software()) if kept else Checkpoints()
        context = Context(general.threads, general.seed, bars, checkpoints, executor)
        stack.callback(context.stop)  # Ctrl-C may leave blocks waiting.
        yield context


def _was_stopped(folder: Path, purpose: str) -> bool:
    if not (folder / WORK / purpose).is_file():
        return False
    if any(path.name not in (WORK, ownership.STAGING, LOCK) for path in folder.iterdir()):
        return False
    with suppress(OutputError), locked(folder, wait=False):
        return True
    return False


def _fresh_folder(wanted: Path, purpose: str) -> Path:
    """Makes the folder, with a number after its name if that is taken. One that holds nothing but
    a stopped run of the same purpose is not taken."""
    with writing_to(wanted):
        wanted.parent.mkdir(parents=True, exist_ok=True)
        for number in count(1):
            folder = wanted.with_name(f"{wanted.name}-{number}") if number > 1 else wanted
            if _was_stopped(folder, purpose):
                break
            with suppress(FileExistsError):
                folder.mkdir()
                break
    return folder


@contextmanager
def _held(folder: Path, purpose: str) -> Iterator[None]:
    """Holds the folder against other runs. Its WORK stays only if the work does not end well."""
    with locked(folder, wait=False):
        with writing_to(folder):
            (folder / WORK).mkdir(exist_ok=True)
            (mark := folder / WORK / purpose).touch()
        try:
            yield
            shutil.rmtree(folder / WORK, ignore_errors=True)
        finally:
            with suppress(OSError):
                if list(mark.parent.iterdir()) == [mark]:
                    shutil.rmtree(mark.parent)


@contextmanager
def destination(out: StrPath | None, fresh: bool, request: object) -> Iterator[Path | None]:
    """Holds the folder while the work goes on, and leaves no empty one behind. A `fresh` one is
    new, unless the same request was stopped in it."""
    if out is None:
        yield None
        return
    existed = Path(out).exists() and not fresh
    purpose = digest(request)
    folder = _fresh_folder(Path(out), purpose) if fresh else Path(out)
    try:
        with _held(folder, purpose):
            yield folder
    finally:
        if not existed:
            with suppress(OSError):
                folder.rmdir()


@contextmanager
def run_destination(
    out: StrPath | None, force: bool, fresh: bool, request: object = None
) -> Iterator[Path | None]:
    with destination(out, fresh, request) as folder:
        if folder:
            run.require_room(folder, force)
        yield folder
