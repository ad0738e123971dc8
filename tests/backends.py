"""Every build of the kernels that this machine can run.

PYWORDSEG_DRIVERS adds builds of cpp/tests/kernel_driver.cpp, as commands separated by semicolons.
"""

import atexit
import os
import shlex
import subprocess
from functools import partial
from unittest import mock

import numpy as np
from reference.dtw import to_matches

from pywordseg import _core
from pywordseg.dtw.search import Dtw, GainDtw, WarpingPaths


class InProcess:
    def __init__(self, name, values, threads=1, screen=True, thresholds=None):
        self.name = name
        self.dtw = (
            Dtw(values, threads, screen) if thresholds is None else GainDtw(values, thresholds)
        )

    def __getattr__(self, operation):
        def call(*arguments):
            with mock.patch.dict(os.environ, PYWORDSEG_SIMD=self.name):
                assert _core.instruction_set() == self.name
                return getattr(self.dtw, operation)(*arguments)

        return call


class Driven:
    def __init__(self, process, name, values, threads=1, screen=True, thresholds=None):
        self.process, self.name, self.values = process, name, values
        self.settings = [int(screen), threads, *values.shape, *values.ravel().tolist()]
        self.settings += (
            [0] if thresholds is None else [len(values), *((1 - thresholds) / 2).tolist()]
        )

    def __getattr__(self, operation):
        def call(pairs, *arguments):
            spans = np.ravel(pairs).tolist()
            flat = [number for argument in arguments for number in np.ravel(argument).tolist()]
            request = [self.name, operation, *self.settings, len(spans) // 4, *spans, *flat]
            print(*request, file=self.process.stdin, flush=True)
            reply = self.process.stdout.readline()
            assert reply.endswith("\n"), "the driver died"
            numbers = np.array(reply.split(), float)
            if operation == "distances":
                return numbers.reshape(spans[1] - spans[0], -1)
            if operation == "align_whole":
                return -numbers
            if operation == "trace_whole":
                return WarpingPaths(None, None, None, numbers.reshape(-1, 2))
            found = to_matches(numbers)
            if operation == "grow_seeds":
                return WarpingPaths(found.spans, -found.distortion, None, None)
            return found

        return call


def _backends():
    found = {name: partial(InProcess, name) for name in _core.instruction_sets()}
    for k, command in enumerate(filter(None, os.environ.get("PYWORDSEG_DRIVERS", "").split(";"))):
        process = subprocess.Popen(
            shlex.split(command), stdin=subprocess.PIPE, stdout=subprocess.PIPE, encoding="utf-8"
        )
        atexit.register(process.communicate)
        names = process.stdout.readline().split()
        assert names, f"{command} did not start"
        found |= {f"driver{k}-{name}": partial(Driven, process, name) for name in names}
    return found


BACKENDS = _backends()
