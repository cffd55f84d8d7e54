import numpy as np
import pytest

from hgsfi_dist.expression.parsing import parse
from hgsfi_dist.expression.tree import Forest, free_constants, with_free_constants
from hgsfi_dist.kernels.fits import Fits, LmSettings, Stop, fit_forest
from hgsfi_dist.kernels.rows import Rows
from hgsfi_dist.kernels.workspace import RESIDENT

TIGHT = LmSettings(200, absolute_tolerance=0.0, scale_damping=True)


def fit(tree, x, y, settings=TIGHT, weights=None):
    fits = fit_forest(Forest.of([tree]), Rows.of(x[:, None], y, weights), settings)
    return fits.forest.nodes["value"][free_constants(tree)], fits


def free(formula):
    return with_free_constants(parse(formula, "x"))


def figure_7(model, derivatives, constants, y, limit):
    damping, small, error = 1e-3, 0, np.sum((y - model(*constants)) ** 2)
    for iteration in range(1, limit + 1):  # noqa: B007
        j = np.column_stack(derivatives(*constants))
        step = np.linalg.solve(j.T @ j + damping * np.eye(len(constants)), j.T @ (y - model(*constants)))
        trial = np.sum((y - model(*(constants + step))) ** 2)
        small = small + 1 if 0 < error - trial < 1e-3 else 0
        if trial < error:
            constants, error, damping = constants + step, trial, damping / 10
        else:
            damping *= 10
        if small == 2:
            break
    return constants, error, iteration


MODELS = {
    "1*exp(-4*x)": ([1, -4], [3, -0.7], np.exp, np.exp),
    "1*sin(0.5*x)": ([1, 0.5], [3, 0.9], np.sin, np.cos),
    "0.1*cos(2*x)": ([0.1, 2], [3, 1.3], np.cos, lambda u: -np.sin(u)),
}


@pytest.mark.parametrize("formula", MODELS)
@pytest.mark.parametrize("limit", [1, 5, 50])
@pytest.mark.parametrize("n_rows", [7, 300, RESIDENT // 6 + 1], ids=["one vector", "values kept", "streamed"])
def test_the_default_fit_follows_figure_7_step_by_step(n_rows, limit, formula):
    start, (scale, rate), f, slope = MODELS[formula]
    x = np.linspace(0, 5, n_rows)
    y = scale * f(rate * x) + np.random.default_rng(0).normal(0, 0.1, n_rows)
    expected, error, iterations = figure_7(
        lambda a, b: a * f(b * x), lambda a, b: (f(b * x), a * x * slope(b * x)), np.array(start), y, limit
    )
    constants, fits = fit(free(formula), x, y, LmSettings(limit))
    np.testing.assert_allclose(constants, expected, rtol=1e-7)
    assert fits.squared[0] == pytest.approx(error)
    assert fits.absolute[0] == pytest.approx(np.abs(y - expected[0] * f(expected[1] * x)).sum())
    # At a minimum, Figure 7 uses up its iterations, and the kernel stops.
    assert (limit if fits.stop[0] == Stop.NO_BETTER_STEP else fits.iterations[0]) == iterations


def test_a_weight_counts_as_repeated_rows():
    rng = np.random.default_rng(1)
    x, y, weights = rng.uniform(1, 2, 20), rng.uniform(1, 2, 20), rng.integers(1, 5, 20)
    weighted, by_weight = fit(free("1*x**1"), x, y, weights=weights)
    repeated, by_repeat = fit(free("1*x**1"), x.repeat(weights), y.repeat(weights))
    np.testing.assert_allclose(weighted, repeated, rtol=1e-6)
    np.testing.assert_allclose(by_weight[1:3], by_repeat[1:3], rtol=1e-6)


def test_fixed_constants_stay_and_shared_ones_move_together():
    x = np.linspace(0, 3, 30)
    constants, fits = fit(parse("a*exp(-a*x) + 2", "x", "a"), x, 1.5 * np.exp(-1.5 * x) + 2)
    np.testing.assert_allclose(constants, [1.5, 1.5])
    assert fits.forest.nodes["value"][-2] == 2


@pytest.mark.parametrize("scale", [1e-30, 1e30])
def test_linear_constants_are_solved_at_any_magnitude(scale):
    x = np.linspace(1, 3, 30)
    constants, _ = fit(
        free("1*exp(-1*x) + 1"), x, scale * (4 * np.exp(-2.5 * x) + 1), TIGHT._replace(solve_linear=True)
    )
    np.testing.assert_allclose(constants, [4 * scale, -2.5, scale], rtol=1e-8)


def test_a_tree_that_is_not_finite_scores_infinity():
    _, fits = fit(free("2*log(x)"), np.linspace(-1, 1, 9), np.ones(9))
    assert (fits.squared[0], fits.absolute[0], fits.stop[0]) == (np.inf, np.inf, Stop.NOT_FINITE)


def test_splitting_a_forest_changes_no_bit():
    x = np.linspace(0.1, 4, 150)
    rows = Rows.of(x[:, None], np.sin(x) / x)
    forest = Forest.of([free(f) for f in ("1*x + 2", "sin(2*x)/(x + 1)", "x", "1 + 2 + 3*x**0.5", "log(-1*x)") * 2])
    whole = fit_forest(forest, rows, LmSettings())
    parts = Fits.join([fit_forest(forest.part(*span), rows, LmSettings()) for span in ((0, 3), (3, 4), (4, 10))])
    assert whole.forest.nodes.tobytes() == parts.forest.nodes.tobytes()
    np.testing.assert_array_equal(whole[1:], parts[1:])
