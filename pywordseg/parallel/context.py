"""What a stage may use besides its input: threads, a seed, progress bars, and a way to do work in
blocks that survive a crash and can go to other machines."""

import contextvars
import os
import threading
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from contextlib import closing, contextmanager
from dataclasses import dataclass, field, replace
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self, TypeVar

from numpy.typing import DTypeLike, NDArray

from .. import errors
from ..storage import checkpoints as work
from ..storage import memmap as scratch
from ..storage.checkpoints import Arrays
from ..storage.checksums import digest

if TYPE_CHECKING:
    from rich.progress import Progress

Item = TypeVar("Item")
Result = TypeVar("Result")
Shared = TypeVar("Shared")

# A block whose result has this key is done again by the next run.
UNSETTLED = "unsettled"
ITEMS_AHEAD = 8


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
    folder: Path | None = None
    """Where finished work is kept, if anywhere."""
    scope: str = ""
    """A hash of all that the work at hand depends on."""
    client: Any = None
    """Dask's."""
    _stopping: threading.Event = field(default_factory=threading.Event, repr=False)

    def warn(self, message: str) -> None:
        """Tells the user, and records the message in run.json."""
        errors.warn(message)

    def stop(self) -> None:
        self._stopping.set()

    def stop_if_asked(self) -> None:
        if self._stopping.is_set():
            raise CancelledError

    @contextmanager
    def progress(self, description: str, total: float) -> Iterator[Callable[[float], None]]:
        """Shows a bar, and gives a function to call with each amount of work done."""
        bars = self.bars
        task = bars.add_task(description, total=total) if bars else None

        def advance(amount: float) -> None:
            self.stop_if_asked()
            if bars and task is not None:
                bars.advance(task, amount)

        try:
            yield advance
        finally:
            if bars and task is not None:
                bars.remove_task(task)

    def _results(
        self, function: Callable[[Item], Result], items: Iterable[Item]
    ) -> Generator[Result, None, None]:
        if self.threads == 1:
            yield from map(function, items)
            return
        pool, waiting = ThreadPoolExecutor(self.threads), iter(items)
        futures: deque[Future[Result]] = deque()

        def submit(item: Item) -> Future[Result]:
            return pool.submit(contextvars.copy_context().run, function, item)

        try:
            futures += map(submit, islice(waiting, ITEMS_AHEAD * self.threads))
            while futures:
                futures += map(submit, islice(waiting, 1))
                yield futures.popleft().result()
        except BaseException:
            self._stopping.set()
            raise
        finally:
            pool.shutdown(cancel_futures=True)
            self._stopping.clear()

    def map(self, function: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]:
        """Results in order, from `threads` threads. After an error or Ctrl-C, the calls under way
        stop when they next report progress."""
        return list(self._results(function, items))

    def array(self, shape: tuple[int, ...], dtype: DTypeLike) -> NDArray[Any]:
        """As np.empty does, but on disk if it is large."""
        return scratch.allocate(shape, dtype, self.folder)

    def within(self, *parts: object) -> Self:
        """For work that also depends on these arrays, or on values that JSON can hold."""
        return replace(self, scope=digest(self.scope, *parts)) if self.folder else self

    def recall(self) -> Arrays | None:
        """What `keep` was last given in this scope, by this run or a stopped one."""
        return work.load(self.folder, self.scope) if self.folder else None

    def keep(self, arrays: Arrays) -> None:
        if self.folder and UNSETTLED not in arrays:
            work.save(self.folder, self.scope, arrays)

    def once(self, name: object, function: Callable[[Self], Arrays]) -> Arrays:
        """The function's result, unless a stopped run has left it."""
        own = self.within(name)
        if (arrays := own.recall()) is None:
            own.keep(arrays := function(own))
        return arrays

    def blocks(
        self,
        name: str,
        function: Callable[[Shared, Item, Self], Arrays],
        shared: Shared,
        items: Sequence[Item],
        *,
        sizes: Sequence[float] = (),
        keys: Sequence[object] = (),
        threaded: bool = False,
    ) -> Iterator[Arrays]:
        """function(shared, item, context) for each item, in order, each done `once`, on the threads
        or on Dask's workers. Two calls in one scope need different names.

        With `sizes` there is a progress bar. `keys` say what each result depends on, in place of
        the item's place. A `threaded` function gets all the threads, and one item at a time.
        """
        tasks = [((name, keys[k] if len(keys) else k), item) for k, item in enumerate(items)]
        inner = replace(self, threads=self.threads if threaded else 1, bars=None, client=None)

        def run(task: tuple[object, Item]) -> Arrays:
            self.stop_if_asked()
            return inner.once(task[0], lambda own: function(shared, task[1], own))

        if self.client is not None and tasks:
            from .dask import send_out

            results = send_out(self, function, shared, tasks)
        else:
            results = (run(task) for task in tasks) if threaded else self._results(run, tasks)
        shown = self if len(sizes) else replace(self, bars=None)
        with closing(results), shown.progress(name, sum(sizes)) as advance:
            for k, arrays in enumerate(results):
                advance(sizes[k] if len(sizes) else 0)
                yield arrays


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
