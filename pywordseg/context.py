"""What a stage may use besides its input: threads, a seed and a progress bar."""

import os
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError, ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, TypeVar

if TYPE_CHECKING:
    from rich.progress import Progress

Item = TypeVar("Item")
Result = TypeVar("Result")


def available_cores() -> int:
    """The cores that this process may use, which under Slurm are fewer than the machine's."""
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


@dataclass(frozen=True)
class Context:
    """Results must depend on `seed`, and never on `threads`."""

    threads: int = field(default_factory=available_cores)
    seed: int = 0
    bars: "Progress | None" = None
    _stopping: threading.Event = field(default_factory=threading.Event, repr=False)

    @contextmanager
    def progress(self, description: str, total: float) -> Iterator[Callable[[float], None]]:
        """Shows a bar, and gives a function to call with each amount of work done."""
        bars = self.bars
        task = bars.add_task(description, total=total) if bars else None

        def advance(amount: float) -> None:
            if self._stopping.is_set():
                raise CancelledError
            if bars and task is not None:
                bars.advance(task, amount)

        try:
            yield advance
        finally:
            if bars and task is not None:
                bars.remove_task(task)

    def map(self, function: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]:
        """Results in order, from `threads` threads. After an error or Ctrl-C, the calls under way
        stop when they next report progress."""
        if self.threads == 1:
            return [function(item) for item in items]
        pool = ThreadPoolExecutor(self.threads)
        try:
            return list(pool.map(function, items))
        except BaseException:
            self._stopping.set()
            raise
        finally:
            pool.shutdown(cancel_futures=True)
            self._stopping.clear()


@contextmanager
def progress_bars(wanted: bool) -> Iterator["Progress | None"]:
    """Bars with the time left, on standard error."""
    if not wanted:
        yield None
        return
    from rich.console import Console
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=True, redirect_stdout=False) as bars:
        yield bars
