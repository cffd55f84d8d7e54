"""`fit_formula` beside SciPy's `least_squares` on NIST's 27 nonlinear regression problems."""

import time

import numpy as np
from scipy.optimize import least_squares

from benchmarks.figures import Figure
from hgsfi_dist import fit_formula
from hgsfi_dist.fitting.formula import read_formula
from tests.nist import FOLDER, digits, load_problems, reaches

_REPEATS = 7
_TIGHT = {"ftol": 1e-15, "xtol": 1e-15, "gtol": 1e-15}
_PEERS = {
    "its defaults": {},
    "method='lm'": {"method": "lm"},
    "tolerances of 1e-15": _TIGHT,
    "method='lm' and tolerances of 1e-15": {"method": "lm", **_TIGHT},
}


def measure() -> list[Figure]:
    problems = load_problems()
    if not problems:
        return [Figure("NIST", f"not run: no files in {FOLDER}")]
    cases = [(problem, start) for problem in problems for start in problem.starts]

    def ours():
        read_formula.cache_clear()
        return [fit_formula(problem.formula, problem.frame, "y", start) for problem, start in cases]

    seconds, fits = _timed(ours)
    pairs = [(fit, problem) for fit, (problem, _) in zip(fits, cases, strict=True)]
    constants = [digits(fit.constants, problem.constants) for fit, problem in pairs]
    errors = [digits(fit.standard_errors, p.errors) for fit, p in pairs if p.name != "Lanczos1"]
    figures = [
        Figure("Official starts: constants to 4 digits", _share(constants, 4), "54 of 54"),
        Figure("Standard errors to 3 digits, without Lanczos1", _share(errors, 3), "52 of 52"),
        Figure("Time for the 54 starts, from formula text and a DataFrame", f"{1000 * seconds:.0f} ms"),
    ]
    residuals = {problem.name: _residuals(problem) for problem in problems}
    for label, options in _PEERS.items():
        theirs, found = _timed(lambda o=options: [_scipy(residuals[p.name], start, o)[0] for p, start in cases])
        reached = [digits(values, problem.constants) for values, (problem, _) in zip(found, cases, strict=True)]
        measured = f"{_share(reached, 4)}; {1000 * theirs:.0f} ms, {theirs / seconds:.1f} times ours"
        figures.append(Figure(f"SciPy with {label}", measured, "5 times"))
    return figures + _without_starts(problems, residuals)


def _without_starts(problems, residuals):
    began = time.process_time()
    counts = [
        sum(reaches(fit_formula(p.formula, p.frame, "y", seed=seed).residual_sum_of_squares, p) for p in problems)
        for seed in range(5)
    ]
    each = (time.process_time() - began) / (len(counts) * len(problems))
    ones = sum(reaches(_scipy(residuals[p.name], dict.fromkeys(p.constants, 1.0), _TIGHT)[1], p) for p in problems)
    measured = f"{counts[0]} of 27 ({min(counts)} to {max(counts)} over 5 seeds); {1000 * each:.0f} ms each"
    return [
        Figure("No starts: the certified sum of squares", measured, "24 of 27"),
        Figure("SciPy from all ones, tolerances of 1e-15", f"{ones} of 27"),
    ]


def _residuals(problem):
    """A plain NumPy function, made before SciPy's clock starts."""
    columns = {name: column.to_numpy() for name, column in problem.frame.items()}
    function = eval(f"lambda {', '.join(problem.constants)}: {problem.formula} - y", vars(np) | columns)
    return lambda values: function(*values)


def _scipy(residuals, start, options):
    with np.errstate(all="ignore"):
        try:
            fit = least_squares(residuals, list(start.values()), **options)
        except ValueError:  # not finite at the start
            return start, np.inf
    return dict(zip(start, fit.x, strict=True)), 2 * fit.cost


def _timed(work):
    """The least CPU time of several passes, so that loading and compiling count for neither side."""
    times = []
    for _ in range(_REPEATS):
        began = time.process_time()
        outcome = work()
        times.append(time.process_time() - began)
    return min(times), outcome


def _share(correct_digits, wanted):
    return f"{sum(count >= wanted for count in correct_digits)} of {len(correct_digits)}"
