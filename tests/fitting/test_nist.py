import pytest

from hgsfi_dist import fit_formula
from tests.nist import digits, load_problems, reaches

PROBLEMS = load_problems()

pytestmark = pytest.mark.skipif(not PROBLEMS, reason="NIST's files are not in ../shared/data/nist")


@pytest.mark.parametrize("problem", PROBLEMS, ids=[problem.name for problem in PROBLEMS])
@pytest.mark.parametrize("start", [0, 1])
def test_each_official_start_reaches_the_certified_values(problem, start):
    fit = fit_formula(problem.formula, problem.frame, "y", problem.starts[start], search=False)
    assert fit.converged
    assert digits(fit.constants, problem.constants) >= 4
    # Lanczos1's residuals, and so its standard errors, are rounding noise.
    assert digits(fit.standard_errors, problem.errors) >= 3 or problem.name == "Lanczos1"


def test_most_problems_need_no_starting_values():
    fits = [(fit_formula(problem.formula, problem.frame, "y"), problem) for problem in PROBLEMS]
    assert sum(reaches(fit.residual_sum_of_squares, problem) for fit, problem in fits) >= 24
