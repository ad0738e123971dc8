"""Sends blocks of work to Dask's workers. Large arrays reach them through the shared disk."""

import io
import os
import pickle
import shutil
import threading
from collections import deque
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from ..errors import OptionError, OutputError, WorkerError, warn
from ..storage import memmap
from ..storage.checkpoints import Arrays, Checkpoints
from ..version import build_info
from .blas import one_blas_thread
from .context import Context

try:
    import cloudpickle
    import distributed
except ImportError:
    raise OptionError(
        "A scheduler needs the dask extra: pip install 'pywordseg-speech[dask]'."
    ) from None

# Arrays of this many bytes go by disk.
BY_DISK = 1 << 16
CONNECT_SECONDS = 10

_unpacking = threading.Lock()


@contextmanager
def connected(scheduler: Any) -> Iterator[DaskExecutor]:
    """Connects to an address or a cluster. A Client is used as it is, and stays open."""
    if isinstance(scheduler, distributed.Client):
        yield DaskExecutor(scheduler)
        return
    try:
        # An empty address would have Dask start a cluster of its own.
        client = distributed.Client(scheduler or "?", timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError, TypeError) as error:
        raise WorkerError(f"No Dask scheduler answers at '{scheduler}': {error}") from None
    with client:
        yield DaskExecutor(client)


class _Packer(cloudpickle.Pickler):  # type: ignore[misc]
    def __init__(self, out: io.BytesIO, folder: Path) -> None:
        super().__init__(out)
        self.folder = folder
        self.files: dict[int, tuple[str, object]] = {}

    def persistent_id(self, value: object) -> tuple[str, bool] | None:
        array = np.frombuffer(value, np.uint8) if type(value) is bytes else value
        if not isinstance(array, np.ndarray) or array.nbytes < BY_DISK or array.dtype.hasobject:
            return None
        if id(value) not in self.files:
            self.files[id(value)] = str(self.folder / f"{len(self.files)}.npy"), value
            np.save(self.files[id(value)][0], array)
            memmap.release(array)
        return self.files[id(value)][0], array is value


class _Unpacker(pickle.Unpickler):
    def persistent_load(self, reference: tuple[str, bool]) -> object:
        array = np.asarray(np.load(reference[0], mmap_mode="r"))
        return array if reference[1] else array.tobytes()


@lru_cache(1)
def _unpacked(parcel: bytes) -> Any:
    contents = _Unpacker(io.BytesIO(parcel)).load()
    # The limit is never lifted, since a worker's other threads may still be at work.
    one_blas_thread()
    return contents


def _do_block(parcel: bytes, folder: Path, version: object, task: bytes) -> Arrays:
    if not folder.is_dir():
        raise WorkerError(f"A worker cannot see {folder}. Put --out on a disk that all share.")
    if (own := build_info()["version"]) != version:
        raise WorkerError(f"A worker has pywordseg {own}, and this is {version}.")
    with _unpacking:
        function, shared, seed, scope = _unpacked(parcel)
    context = Context(1, seed, checkpoints=Checkpoints(folder.parent, scope))
    name, item = pickle.loads(task)
    return context.once(name, lambda own: function(shared, item, own))


class DaskExecutor:
    def __init__(self, client: Any) -> None:
        self.client = client

    def cores(self) -> int:
        return sum(self.client.nthreads().values()) or 1

    def run(
        self,
        context: Context,
        function: Callable[..., Arrays],
        shared: object,
        tasks: Sequence[tuple[object, object]],
    ) -> Generator[Arrays]:
        assert context.checkpoints.folder
        client, parcel = self.client, io.BytesIO()
        folder = context.checkpoints.folder / f"shared-{os.urandom(8).hex()}"
        futures: deque[Any] = deque()
        try:
            try:
                folder.mkdir()
                _Packer(parcel, folder).dump(
                    (function, shared, context.seed, context.checkpoints.scope)
                )
            except OSError as error:
                raise OutputError(
                    f"{folder} cannot be written: {error.strerror or error}."
                ) from None
            except (TypeError, pickle.PicklingError) as error:
                raise WorkerError(f"A plugin cannot be sent to the workers: {error}.") from None
            if not client.nthreads():
                warn("The scheduler has no workers yet. Waiting for one.")
            # Unlike scattered data, a task outlives the worker that holds it.
            sent = client.submit(bytes, parcel.getvalue(), pure=False)
            version = build_info()["version"]
            futures += (
                client.submit(
                    _do_block,
                    sent,
                    folder,
                    version,
                    cloudpickle.dumps(task),
                    pure=False,
                    priority=-k,
                )
                for k, task in enumerate(tasks)
            )
            while futures:
                yield futures.popleft().result()
        except distributed.KilledWorker:
            raise WorkerError(
                "One block of work killed several workers. They may lack memory."
            ) from None
        except (distributed.CancelledError, distributed.comm.CommClosedError) as error:
            raise WorkerError(
                f"The scheduler was lost ({error}). The same command goes on."
            ) from None
        finally:
            futures.clear()  # This cancels them.
            shutil.rmtree(folder, ignore_errors=True)
