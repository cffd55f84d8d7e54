"""`python -m benchmarks.recovery SET...` runs a method on each table of these sets, one run to a core.

A set is `SUITE:CONDITION`, with a condition of clean, additive, proportional, wild, few, rescaled or moved; or one of
srsd, lsr_transform, lsr_synth, real_tables, measured and noise.
"""

import json
import os
import pickle
import re
import subprocess
import sys
from argparse import ArgumentParser
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from queue import SimpleQueue

import pandas as pd

from benchmarks.recovery.cases import cases_of
from hgsfi_dist.batch.options import ONE_THREAD


def main():
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("sets", nargs="+")
    parser.add_argument("--method", default="frontier")
    parser.add_argument("--python", default=sys.executable, help="an interpreter with another release installed")
    parser.add_argument("--seconds", type=float, default=10)
    parser.add_argument("--draw", type=int, default=0, help="other rows and seeds; 0 keeps a table's own split")
    parser.add_argument("--settings", type=json.loads, default={}, help='such as {"frontier.growth": false}')
    parser.add_argument("--only", default="", help="a regular expression for the tables' names")
    parser.add_argument("--cores", type=int, default=os.cpu_count())
    parser.add_argument("--out", type=Path, help="a folder for every table's formula and scores")
    parser.add_argument("--rescore", action="store_true", help="search nothing, and score the formulas in --out again")
    flags = parser.parse_args()
    if flags.rescore and not flags.out:
        parser.error("--rescore needs --out")
    if flags.rescore:
        for name in flags.sets:
            _report(name, _rescored(name, flags), flags)
        return
    with ExitStack() as stack, ThreadPoolExecutor(flags.cores) as threads:
        idle, command = SimpleQueue(), [flags.python, "-P", str(Path(__file__).with_name("worker.py"))]
        for _ in range(flags.cores):
            pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
            idle.put(stack.enter_context(subprocess.Popen(command, env=os.environ | ONE_THREAD, **pipes)))
        options = {"max_seconds": flags.seconds, "random_state": flags.draw, "settings": flags.settings}
        options["method"] = flags.method
        for name in flags.sets:
            cases = cases_of(name, flags.draw)
            cases = [case for case in cases if re.search(flags.only, case.name)]
            _report(name, threads.map(partial(_run, idle, options), cases), flags)


def _run(idle, options, case):
    worker = idle.get()
    try:
        pickle.dump((case.inputs, case.target, options), worker.stdin)
        worker.stdin.flush()
        found = pickle.load(worker.stdout)
    finally:
        idle.put(worker)
    return {"name": case.name, **case.score(found["formula"]), **found}


def _file(name, flags):
    return flags.out / f"{name.replace(':', '-')}-{flags.draw}.csv"


def _rescored(name, flags):
    cases = {case.name: case for case in cases_of(name, flags.draw)}
    runs = pd.read_csv(_file(name, flags), dtype={"name": str, "formula": str}, keep_default_na=False)
    return [run | cases[run["name"]].score(run["formula"]) for run in runs.to_dict("records")]


def _report(name, arriving, flags):
    """The file grows with each table, so a long set that is cut short still has its formulas."""
    arrived = []
    for run in arriving:
        arrived.append(run)
        if flags.out:
            flags.out.mkdir(parents=True, exist_ok=True)
            pd.DataFrame(arrived).to_csv(_file(name, flags), index=False)
    runs = pd.DataFrame(arrived)
    counts = [f"{column} {runs[column].sum()}" for column in runs.select_dtypes(bool)]
    means = [f"{column} {runs[column].mean():.3f}" for column in runs.select_dtypes(float)]
    print(f"{name}, {len(runs)} tables: {', '.join(counts + means)}", flush=True)


if __name__ == "__main__":
    main()
