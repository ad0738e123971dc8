"""Times whole runs of the command, from start to files written, on one thread and on two.

python benchmarks/runs.py [CORPUS]
"""

import subprocess
import sys
import tempfile
from typing import NamedTuple

SETTINGS = {
    "default": [],
    "pretrained": ["--preset", "pretrained"],
    "mcinnes-goldwater": ["--preset", "mcinnes-goldwater"],
    "window=all": ["--preset", "mcinnes-goldwater", "--set", "matcher.window=all"],
    "online": ["--preset", "online"],
    "park-glass": ["--preset", "park-glass"],
}
MEASURE = """
import resource, subprocess, sys, time
started = time.perf_counter()
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, check=True)
used = resource.getrusage(resource.RUSAGE_CHILDREN)
print(time.perf_counter() - started, used.ru_utime + used.ru_stime, used.ru_maxrss)
"""


class Cost(NamedTuple):
    wall: float
    cpu: float
    megabytes: float


def cost(*arguments: object) -> Cost:
    # A child's peak memory starts from its parent's, so a small process stands between.
    command = [
        sys.executable,
        "-c",
        MEASURE,
        sys.executable,
        "-m",
        "pywordseg",
        *map(str, arguments),
    ]
    wall, cpu, peak = map(float, subprocess.check_output(command).split())
    return Cost(wall, cpu, peak / (2**20 if sys.platform == "darwin" else 2**10))


def main() -> None:
    print(f"{'':20}{'CPU s':>8}{'2 threads: CPU s':>18}{'wall s':>8}{'speed-up':>10}{'peak MB':>9}")
    for name, setting in SETTINGS.items():
        repeats = 3 if name == "default" else 1
        with tempfile.TemporaryDirectory() as out:
            command = "run", *sys.argv[1:], *setting, "--out", out, "--force", "--threads"
            one, two = (min(cost(*command, count) for _ in range(repeats)) for count in "12")
        print(
            f"{name:20}{one.cpu:8.1f}{two.cpu:18.1f}{two.wall:8.1f}{one.wall / two.wall:10.2f}"
            f"{max(one.megabytes, two.megabytes):9.0f}"
        )


if __name__ == "__main__":
    main()
