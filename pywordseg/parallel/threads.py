"""Maps a function over items on several threads."""

import contextvars
import os
import threading
from collections import deque
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import islice

# Each thread has this many items waiting, which bounds the results that are held.
ITEMS_AHEAD = 8


def available_cores() -> int:
    """Counts the cores that this process may use, which under Slurm are fewer than the
    machine's."""
    return os.process_cpu_count() or 1


def ordered_map[Item, Result](
    function: Callable[[Item], Result],
    items: Iterable[Item],
    threads: int,
    stopping: threading.Event,
) -> Generator[Result]:
    """Yields the results in order. After an error, `stopping` is set until all calls have ended."""
    if threads == 1:
        yield from map(function, items)
        return
    pool, waiting = ThreadPoolExecutor(threads), iter(items)
    futures: deque[Future[Result]] = deque()

    def submit(item: Item) -> Future[Result]:
        return pool.submit(contextvars.copy_context().run, function, item)

    try:
        futures += map(submit, islice(waiting, ITEMS_AHEAD * threads))
        while futures:
            futures += map(submit, islice(waiting, 1))
            yield futures.popleft().result()
    except BaseException:
        stopping.set()
        raise
    finally:
        pool.shutdown(cancel_futures=True)
        stopping.clear()
