"""A program that makes Ray's folder and prints its name, and removes it when its input gives a line or ends.

The input ends when the driver does, however that happens. It runs without site-packages.
"""

import shutil
import signal
import sys
import tempfile
import time
from pathlib import Path

_SWEEPS_AFTER_A_KILL = 10  # Ray's processes may outlive the driver for a moment, and write again


def main(parent: str) -> None:
    # A new session keeps away neither Slurm's signals nor those of a console on Windows.
    for number in signal.Signals:
        if number.name in ("SIGINT", "SIGTERM", "SIGHUP", "SIGBREAK"):
            signal.signal(number, signal.SIG_IGN)
    scratch, dismissed = tempfile.mkdtemp(prefix="hgsfi", dir=parent), ""
    try:
        print(Path(scratch).name, flush=True)
        dismissed = sys.stdin.readline()
    finally:
        shutil.rmtree(scratch, ignore_errors=True)
        for _ in range(0 if dismissed else _SWEEPS_AFTER_A_KILL):
            time.sleep(0.3)
            shutil.rmtree(scratch, ignore_errors=True)


if __name__ == "__main__":
    main(sys.argv[1])
