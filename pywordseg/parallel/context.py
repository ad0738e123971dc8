"""What a stage may use besides its input."""

import threading
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import closing, contextmanager
from dataclasses import dataclass, field, replace
from typing import Any, Protocol, Self

from numpy.typing import DTypeLike, NDArray

from .. import errors
from ..storage import memmap
from ..storage.checkpoints import Arrays, Checkpoints
from .processes import Helpers, helper_processes
from .progress import Bars
from .threads import available_cores, ordered_map

Task = tuple[object, Any]
"""What a block's result is kept under, and the block's item."""


class Executor(Protocol):
    """Does blocks of work on other machines."""

    def cores(self) -> int: ...

    def run(
        self,
        context: Context,
        function: Callable[..., Arrays],
        shared: object,
        tasks: Sequence[Task],
    ) -> Generator[Arrays]: ...


@dataclass(frozen=True)
class Context:
    """Threads, a seed, progress bars, and a way to do work in blocks that survive a crash and can
    go to other machines. Results must depend on `seed`, and never on `threads`."""

    threads: int = field(default_factory=available_cores)
    seed: int = 0
    bars: Bars = field(default_factory=Bars, repr=False)
    checkpoints: Checkpoints = field(default_factory=Checkpoints, repr=False)
    executor: Executor | None = field(default=None, repr=False)
    _stopping: threading.Event = field(default_factory=threading.Event, repr=False)

    def warn(self, message: str) -> None:
        """Tells the user, and records the message in run.json."""
        errors.warn(message)

    def stop(self) -> None:
        """Asks the work that is under way to stop."""
        self._stopping.set()

    def stop_if_asked(self) -> None:
        """Raises after Ctrl-C, or after an error on another thread."""
        if self._stopping.is_set():
            raise CancelledError

    @contextmanager
    def progress(self, description: str, total: float) -> Iterator[Callable[[float], None]]:
        """Shows a bar, and gives a function to call with each amount of work done."""
        with self.bars.bar(description, total) as show:

            def advance(amount: float) -> None:
                self.stop_if_asked()
                show(amount)

            yield advance

    def map[Item, Result](
        self, function: Callable[[Item], Result], items: Iterable[Item]
    ) -> list[Result]:
        """Gives the results in order, from `threads` threads."""
        return list(ordered_map(function, items, self.threads, self._stopping))

    def array(self, shape: tuple[int, ...], dtype: DTypeLike) -> NDArray[Any]:
        """Allocates as np.empty does, but on disk if the array is large."""
        return memmap.allocate(shape, dtype, self.checkpoints.folder)

    def within(self, *parts: object) -> Self:
        """Gives a context for work that also depends on these values."""
        return replace(self, checkpoints=self.checkpoints.within(*parts))

    def once(self, name: object, function: Callable[[Self], Arrays]) -> Arrays:
        """Gives the function's result, unless a stopped run has left it."""
        own = self.within(name)
        if (arrays := own.checkpoints.load()) is None:
            own.checkpoints.save(arrays := function(own))
        return arrays

    def blocks[Shared, Item](
        self,
        name: str,
        function: Callable[[Shared, Item, Self], Arrays],
        shared: Shared,
        items: Sequence[Item],
        *,
        sizes: Sequence[float] = (),
        keys: Sequence[object] = (),
        threaded: bool = False,
        processes: int = 1,
    ) -> Iterator[Arrays]:
        """Yields function(shared, item, context) for each item in order, from the threads or from
        Dask's workers. Each is done `once`.

        Args:
            name: It names the progress bar. Two calls in one scope need different names.
            function: It gives a dict of arrays.
            shared: What all the items need.
            items: One for each block.
            sizes: Each item's amount of work, for a progress bar.
            keys: What each result depends on, in place of the item's place.
            threaded: The function gets all the threads, and one item at a time.
            processes: Up to this many processes share the work, this one included. `shared` is
                sent with each item, so it should be small.
        """
        tasks = [((name, keys[k] if len(keys) else k), item) for k, item in enumerate(items)]
        inner = replace(self, threads=self.threads if threaded else 1, bars=Bars(), executor=None)
        is_local = self.executor is None and not threaded
        shown = self if len(sizes) else inner
        with helper_processes(min(processes, self.threads) - 1 if is_local else 0) as helpers:

            def run(task: Task) -> Arrays:
                self.stop_if_asked()
                return inner.once(task[0], lambda own: _do(function, shared, task[1], own, helpers))

            if self.executor is not None and tasks:
                results = self.executor.run(self, function, shared, tasks)
            else:
                results = ordered_map(run, tasks, 1 if threaded else self.threads, self._stopping)
            with closing(results), shown.progress(name, sum(sizes)) as advance:
                for k, arrays in enumerate(results):
                    advance(sizes[k] if len(sizes) else 0)
                    yield arrays


def _in_helper(function: Callable[..., Arrays], shared: object, item: object, seed: int) -> Arrays:
    return function(shared, item, Context(threads=1, seed=seed))


def _do(
    function: Callable[..., Arrays],
    shared: object,
    item: object,
    context: Context,
    helpers: Helpers | None,
) -> Arrays:
    if helpers is None:
        return function(shared, item, context)
    if not helpers.here.acquire(blocking=False):
        return dict(helpers.call(_in_helper, function, shared, item, context.seed))
    try:
        return function(shared, item, context)
    finally:
        helpers.here.release()
