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

_CHAINS, _STEPS = (4, 5, 8, 12), 10**7  # how many chains fit in the registers depends on the CPU
_ROWS, _TREES = 2048, 500
_ARITHMETIC = " + ".join(f"(a*{i + 2} - b)*(b + {i + 0.5})" for i in range(5))
_FUNCTIONS = ("exp(a)", "log(a)", "sin(a)", "tanh(a)", "a**b")


def _peak(chains):
    @row_loop(sums=chains)
    def multiply_adds(*lanes):
        totals, addends = lanes[:chains], lanes[chains:]
        return [vector_math.fma(total, total, addend) for total, addend in zip(totals, addends, strict=True)]

    @numba.njit
    def spin(steps, addends):
        return multiply_adds(steps, (), (), addends)

    addends = tuple(np.linspace(0.01, 0.2, chains).tolist())
    return 2 * LANES * chains * _STEPS / _least_seconds(lambda: spin(_STEPS, addends)) / 1e9


def _least_seconds(call):
    times = []
    for _ in range(8):
        started = time.process_time()
        call()
        times.append(time.process_time() - started)
    return min(times)


def measure() -> list[Figure]:
    peak = max(map(_peak, _CHAINS))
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
