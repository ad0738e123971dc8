"""Progress bars on standard error."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any


class Bars:
    """Without a display, it shows nothing."""

    def __init__(self, display: Any = None) -> None:
        self._display = display

    @contextmanager
    def bar(self, description: str, total: float) -> Iterator[Callable[[float], None]]:
        if self._display is None:
            yield lambda amount: None
            return
        task = self._display.add_task(description, total=total)
        try:
            yield lambda amount: self._display.advance(task, amount)
        finally:
            self._display.remove_task(task)


@contextmanager
def progress_bars(wanted: bool) -> Iterator[Bars]:
    if not wanted:
        yield Bars()
        return
    from rich.console import Console
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=True, redirect_stdout=False) as display:
        yield Bars(display)
