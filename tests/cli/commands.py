"""Running the real command on a small job."""

import subprocess
import sys

PROGRAM = [sys.executable, "-m", "hgsfi_dist"]
SMALL = ["ga.population=40", "ga.generations=3", "cluster.cpus=1"]
THESIS = ["+suite=koza_table3", "problems=[4.3,4.5]", "runs=2", *SMALL]


def run(words, folder):
    return subprocess.run([*PROGRAM, *words], cwd=folder, capture_output=True, text=True, timeout=300)
