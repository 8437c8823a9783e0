#!/usr/bin/env python3
"""Times the quick level over a real sshd on loopback, with and without a delay on the link.

round_trip_benchmark.py build/bin/delcheck [DELEGATE [FLAG...]]
"""

import argparse
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

from rig import SshBoard


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--milliseconds", type=float, default=20)
    parser.add_argument("--runs", type=int, default=7)
    parser.add_argument("program")
    parser.add_argument("arguments", nargs=argparse.REMAINDER)
    options = parser.parse_args()

    with tempfile.TemporaryDirectory() as folder:
        board = SshBoard(Path(folder) / "board")
        command = [options.program, "run", *(options.arguments or ["example"]), "--level", "quick"]
        command += ["--device", board.url, "--out", f"{folder}/out"]

        def timed(milliseconds: float) -> float:
            board.link.round_trip = milliseconds / 1000
            start = time.monotonic()
            run = subprocess.run(command, env=board.environment, capture_output=True, text=True)
            if run.returncode not in (0, 1):
                raise SystemExit(run.stderr or run.stdout)
            return time.monotonic() - start

        try:
            print(f"first run, which sends the worker: {timed(0):.2f} s")
            pairs = [(timed(0), timed(options.milliseconds)) for _ in range(options.runs)]
        finally:
            board.close()
    near, far = zip(*pairs, strict=True)
    for delay, times in ((0, near), (options.milliseconds, far)):
        median = statistics.median(times)
        print(f"{delay:g} ms: median {median:.2f} s, from {min(times):.2f} to {max(times):.2f}")
    print(f"ratio: {statistics.median(far) / statistics.median(near):.2f}")


if __name__ == "__main__":
    main()
