"""Helper processes for listening, which is too much Python for threads to share well.

multiprocessing would run the user's script again in each, and fork is unsafe beside OpenMP. These
talk over pipes, and end when the pipes close, however their parent ends.
"""

import os
import pickle
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from queue import SimpleQueue
from typing import Any

from ..errors import WorkerError
from ..storage.checkpoints import Arrays
from ..storage.memmap import reuse_memory
from .context import Context

Block = Callable[[Any, Any, Context], Arrays]


def serve() -> None:
    # Whatever a library prints must not get among the replies.
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    reuse_memory()
    with suppress(EOFError, BrokenPipeError, pickle.UnpicklingError), replies:
        while True:
            function, shared, item = pickle.load(sys.stdin.buffer)
            reply: Arrays | Exception
            try:
                reply = function(shared, item, Context(threads=1))
            except Exception as error:
                reply = error
            pickle.dump(reply, replies, pickle.HIGHEST_PROTOCOL)
            replies.flush()


def _start() -> "subprocess.Popen[bytes]":
    threads = dict.fromkeys(
        ("OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"), "1"
    )
    return subprocess.Popen(
        [sys.executable, "-P", "-c", f"import {__name__} as helper; helper.serve()"],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        env=os.environ | threads | {"PYTHONPATH": os.pathsep.join(sys.path)},
        start_new_session=True,  # Ctrl-C is for the parent
    )


def _ask(helper: "subprocess.Popen[bytes]", request: object) -> Arrays:
    assert helper.stdin and helper.stdout
    try:
        pickle.dump(request, helper.stdin)
        helper.stdin.flush()
        reply: Arrays | Exception = pickle.load(helper.stdout)
    except (EOFError, OSError, ValueError, pickle.UnpicklingError):
        raise WorkerError("A helper process died. With --threads 1 there are none.") from None
    if isinstance(reply, Exception):
        raise reply
    return reply


@contextmanager
def helped(function: Block, count: int) -> Iterator[Block]:
    """The function, run here or in one of so many helpers, whichever is free."""
    if count < 1:
        yield function
        return
    helpers = [_start() for _ in range(count)]
    free: SimpleQueue[subprocess.Popen[bytes] | None] = SimpleQueue()
    for helper in (None, *helpers):
        free.put(helper)

    def call(shared: object, item: object, context: Context) -> Arrays:
        helper = free.get()
        try:
            return (
                _ask(helper, (function, shared, item))
                if helper
                else function(shared, item, context)
            )
        finally:
            free.put(helper)

    try:
        yield call
    finally:
        for helper in helpers:
            with suppress(OSError), helper:
                helper.kill()
