"""`SymbolicRegressor` as its user meets it: importing, a first fit, and predicting on a million rows."""

import subprocess
import sys
import time
import timeit
from statistics import median

import numpy as np
import pandas as pd

from benchmarks.figures import Figure
from hgsfi_dist import SymbolicRegressor

_EASY_FIT = """
import numpy as np
from hgsfi_dist import SymbolicRegressor
X = np.random.default_rng(0).uniform(1, 5, (200, 2))
y = 2.5*X[:, 0]/X[:, 1]**2
assert SymbolicRegressor(random_state=0).fit(X, y).score(X, y) > 0.999999
"""
_FORMULAS = (
    "2.5*a/b**2",
    "3.1*a**2 - 2.2*a*b + 1.3",
    "1.618*a + (74.11 - 0.8021*a)*exp(-0.07223*b) - 56.52",
    "1.7*sin(2.1*a)*exp(-0.3*b) + 0.6*log(a + b)",
)


def measure() -> list[Figure]:
    return [
        Figure("`import hgsfi_dist` in a new process", _in_new_process("import hgsfi_dist"), "under 1 s"),
        Figure("A warm fit of an easy problem in a new process", _in_new_process(_EASY_FIT), "under 3 s"),
        *map(_prediction, _FORMULAS),
    ]


def _in_new_process(code: str) -> str:
    seconds = []
    for _ in range(6):
        started = time.perf_counter()
        subprocess.run([sys.executable, "-c", code], check=True)
        seconds.append(time.perf_counter() - started)
    return f"{median(seconds[1:]):.2f} s"  # the first fills the cache


def _prediction(formula: str) -> Figure:
    """The model's own formula in NumPy, on contiguous columns and with no check of its input."""
    frame = pd.DataFrame(np.random.default_rng(0).uniform(1, 5, (1_000_000, 2)), columns=["a", "b"])
    names = vars(np) | {name: np.ascontiguousarray(frame[name]) for name in frame}
    target = eval(formula, names)
    model = SymbolicRegressor("hgsfi", max_evaluations=1, settings={"start_formulas": [formula]})
    model.fit(frame[:200], target[:200])
    np.testing.assert_allclose(model.predict(frame), target, 1e-9, 1e-9)

    code = compile(model.formula_, "formula", "eval")
    ours, numpy = (
        median(timeit.repeat(work, timer=time.thread_time, number=1, repeat=31))
        for work in (lambda: model.predict(frame), lambda: eval(code, names))
    )
    measured = f"{1000 * ours:.1f} ms, {numpy / ours:.1f} times as fast as NumPy"
    return Figure(f"`predict` of `{formula}` on a million rows", measured, "2 times")
