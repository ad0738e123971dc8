"""Sets up what a command works in: its folder, its threads and its workers."""

import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

from threadpoolctl import threadpool_limits

from . import output, run_folder
from .context import Context, progress_bars
from .paths import StrPath
from .scratch import reuse_memory
from .settings import General
from .version import software
from .work import digest


@contextmanager
def working(
    general: General, progress: bool, folder: Path | None = None, scheduler: Any = None
) -> Iterator[Context]:
    """With a held `folder`, finished blocks of work are kept there."""
    reuse_memory()
    with ExitStack() as stack:
        kept, client = folder and folder.absolute() / output.WORK, None
        if scheduler is not None:
            from .workers import connected

            client = stack.enter_context(connected(scheduler))
            # Workers share the current folder sooner than the temporary one.
            temporary = tempfile.TemporaryDirectory
            kept = kept or Path(stack.enter_context(temporary("", output.WORK, Path.cwd(), True)))
        # BLAS rounds differently on more threads, so parallel work goes over fixed blocks instead.
        stack.enter_context(threadpool_limits(1, user_api="blas"))
        bars = stack.enter_context(progress_bars(progress))
        scope = digest(software()) if kept else ""
        context = Context(general.threads, general.seed, bars, kept, scope, client)
        stack.callback(context.stop)  # Ctrl-C may leave blocks waiting
        yield context


@contextmanager
def destination(out: StrPath | None, fresh: bool, request: object) -> Iterator[Path | None]:
    """Holds the folder while the work goes on, and leaves no empty one behind. A `fresh` one is
    new, unless the same request was stopped in it."""
    if out is None:
        yield None
        return
    existed = Path(out).exists() and not fresh
    purpose = digest(request)
    folder = output.fresh_folder(Path(out), purpose) if fresh else Path(out)
    try:
        with output.held(folder, purpose):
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
            output.require_room(folder, run_folder.FILES, force)
        yield folder
