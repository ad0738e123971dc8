"""Token F and seconds of every segmenter, through the command line.

Usage: transcripts.py TRANSCRIPTS...   (each a file, or a folder of gold phones and words)
"""

import json
import subprocess
import sys
import time

for path in sys.argv[1:]:
    cells = []
    for choice in (
        "lexicon",
        "tp",
        "class-automaton",
        "class-automaton --set segmenter.over=phones",
    ):
        command = [sys.executable, "-m", "pywordseg", "segment", path, "--json", "--segmenter"]
        started = time.perf_counter()
        done = subprocess.run([*command, *choice.split()], capture_output=True, check=True)
        seconds = time.perf_counter() - started
        cells.append(f"{100 * json.loads(done.stdout)['token']['fscore']:.1f} ({seconds:.1f} s)")
    print(f"| {path} | {' | '.join(cells)} |")
