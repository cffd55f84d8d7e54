"""How far the interpreter is from the core's arithmetic peak, and what each function costs.

The peak is a loop of independent fused multiply-adds on registers. The interpreter does one operation for every two
loads and a store, and never fuses two nodes, so half of that peak is out of its reach from the start.
"""

import time

import numba
import numpy as np

from benchmarks.figures import Figure
from hgsfi_dist.expression.parsing import parse
from hgsfi_dist.expression.tree import Forest
from hgsfi_dist.kernels import vector_math
from hgsfi_dist.kernels.fits import LmSettings, fit_forest
from hgsfi_dist.kernels.row_loops import row_loop
from hgsfi_dist.kernels.rows import LANES, Rows

_CHAINS, _STEPS = 12, 10**7
_ROWS, _TREES = 2048, 500
_ARITHMETIC = " + ".join(f"(a*{i + 2} - b)*(b + {i + 0.5})" for i in range(5))
_FUNCTIONS = ("exp(a)", "log(a)", "sin(a)", "tanh(a)", "a**b")


@row_loop(sums=_CHAINS)
def _multiply_adds(*lanes):
    totals, factors = lanes[:_CHAINS], lanes[_CHAINS:]
    return [vector_math.fma(total, factors[0], addend) for total, addend in zip(totals, factors, strict=True)]


@numba.njit
def _spin(steps, factors):
    return _multiply_adds(steps, (), (), factors)


def _least_seconds(call):
    times = []
    for _ in range(8):
        started = time.process_time()
        call()
        times.append(time.process_time() - started)
    return min(times)


def measure() -> list[Figure]:
    factors = tuple(np.linspace(0.1, 0.9, _CHAINS).tolist())
    peak = 2 * LANES * _CHAINS * _STEPS / _least_seconds(lambda: _spin(_STEPS, factors)) / 1e9
    inputs = np.random.default_rng(0).uniform(0.5, 4, (_ROWS, 2))
    rows = Rows.of(inputs, inputs[:, 0])

    def nanoseconds_a_row(formula):
        forest = Forest.of([parse(formula, "ab")] * _TREES)
        return 1e9 * _least_seconds(lambda: fit_forest(forest, rows, LmSettings(max_iterations=0))) / (_ROWS * _TREES)

    operations = np.count_nonzero(parse(_ARITHMETIC, "ab")["length"] > 1)
    rate, scoring = operations / nanoseconds_a_row(_ARITHMETIC), nanoseconds_a_row("a")
    costs = ", ".join(f"`{formula}` {nanoseconds_a_row(formula) - scoring:.2f}" for formula in _FUNCTIONS)
    return [
        Figure("The core's peak in float64", f"{peak:.0f} GFLOP/s"),
        Figure(
            f"Scoring a tree of {operations} additions and products", f"{rate:.0f} GFLOP/s, {rate / peak:.0%} of it"
        ),
        Figure("Nanoseconds a row", costs),
    ]
