"""What the answer costs beyond its search, through the command and from Python, on a small and a large table."""

import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

from benchmarks.figures import Figure
from hgsfi_dist import SymbolicRegressor, load_model

_EVALUATIONS = 5000


def measure() -> Iterator[Figure]:
    for rows in (60, 200_000):
        with TemporaryDirectory() as folder:
            for work, action in _work(rows, Path(folder)).items():
                started = time.perf_counter()
                action()
                yield Figure(f"{work}, {rows:,} rows", f"{time.perf_counter() - started:.3g} s")


def _work(rows: int, folder: Path) -> dict[str, Callable[[], object]]:
    random = np.random.default_rng(0)
    inputs = pd.DataFrame(random.uniform(1, 5, (rows, 2)), columns=["a", "b"])
    target = 3.1 * inputs["a"] ** 2 / inputs["b"] + random.normal(0, 0.1, rows)
    inputs.assign(y=target).to_csv(folder / "t.csv", index=False)
    model = SymbolicRegressor(max_evaluations=_EVALUATIONS, random_state=0)
    model.fit(inputs[:20], target[:20]).predict_interval(inputs)  # loads the kernels

    def command(line: str) -> None:
        subprocess.run([sys.executable, "-m", "hgsfi_dist", *line.split()], cwd=folder, check=True, capture_output=True)

    search = f"data.path=t.csv data.target=y budget.evaluations={_EVALUATIONS} cluster.cpus=1 out=out"
    return {
        "The command": lambda: command(search),
        "`hgsfi predict`": lambda: command("predict out t.csv --out p.csv"),
        "`load_model`": lambda: load_model(folder / "out"),
        "`fit`": lambda: model.fit(inputs, target),
        "`summary()`": model.summary,
        "`predict_interval`": lambda: model.predict_interval(inputs),
    }
