"""Times whole runs of the command, from start to files written, on one thread and on two.

python benchmarks/runs.py [CORPUS]
"""

import os
import subprocess
import sys
import tempfile
import time
from typing import NamedTuple

SETTINGS = {
    "default": [],
    "mcinnes-goldwater": ["--preset", "mcinnes-goldwater"],
    "window=all": ["--preset", "mcinnes-goldwater", "--set", "matcher.window=all"],
}


class Cost(NamedTuple):
    wall: float
    cpu: float
    megabytes: float


def cost(*arguments: str) -> Cost:
    with tempfile.TemporaryDirectory() as out:
        command = [sys.executable, "-m", "pywordseg", "run", *arguments, "--out", out]
        started = time.perf_counter()
        child = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        _, status, usage = os.wait4(child.pid, 0)
        wall = time.perf_counter() - started
    if status:
        sys.exit(f"failed: {' '.join(command)}")
    peak = usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
    return Cost(wall, usage.ru_utime + usage.ru_stime, peak)


def main() -> None:
    print(f"{'':20}{'CPU s':>8}{'2 threads: CPU s':>18}{'wall s':>8}{'speed-up':>10}{'peak MB':>9}")
    for name, setting in SETTINGS.items():
        one, two = (cost(*sys.argv[1:], *setting, "--threads", count) for count in "12")
        print(
            f"{name:20}{one.cpu:8.1f}{two.cpu:18.1f}{two.wall:8.1f}{one.wall / two.wall:10.2f}"
            f"{max(one.megabytes, two.megabytes):9.0f}"
        )


if __name__ == "__main__":
    main()
