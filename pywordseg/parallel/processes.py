"""Helper processes, for work that is too much Python for threads to share well.

loky starts them without running the user's script again, and without a fork, which is unsafe
beside OpenMP.
"""

import os
import signal
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

from ..errors import WorkerError
from ..storage.memmap import reuse_memory

BLAS_THREADS = ("OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS")


def _start_helper(parent: int) -> None:
    import psutil

    def end_with_parent() -> None:
        with suppress(psutil.Error):
            process = psutil.Process(parent)
            while process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
                time.sleep(0.5)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the parent.
    threading.Thread(target=end_with_parent, daemon=True).start()
    reuse_memory()


class Helpers:
    """One caller at a time works in this process, and the others wait for a helper."""

    def __init__(self, pool: Any) -> None:
        self._pool, self.here = pool, threading.Lock()

    def call(self, function: Callable[..., Any], *arguments: object) -> Any:
        from loky import BrokenProcessPool

        try:
            return self._pool.submit(function, *arguments).result()
        except BrokenProcessPool:
            raise WorkerError("A helper process died. With --threads 1 there are none.") from None


@contextmanager
def helper_processes(count: int) -> Iterator[Helpers | None]:
    if count < 1:
        yield None
        return
    from loky import ProcessPoolExecutor

    environment = dict.fromkeys(BLAS_THREADS, "1")
    pool = ProcessPoolExecutor(
        count, initializer=_start_helper, initargs=(os.getpid(),), env=environment
    )
    try:
        yield Helpers(pool)
    finally:
        pool.shutdown()
