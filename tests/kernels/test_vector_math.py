import numpy as np
import pytest

from hgsfi_dist.expression.parsing import parse
from hgsfi_dist.kernels.predict import predict
from tests.naive import evaluate

FUNCTIONS = "exp log sin cos tan arcsin arccos arctan sinh cosh tanh sqrt trunc abs erf".split()  # noqa: SIM905
EDGES = [0.0, 1.0, 2.0, 3.0, 0.5, 5e-324, 1e-310, 1.7e140, 1.79e308, 709.7, 710.4, 745.1, np.inf, np.nan]
EDGES += [-edge for edge in EDGES]


def assert_within_ulps(found, expected, ulps):
    finite = np.isfinite(expected)
    np.testing.assert_array_equal(found[~finite], expected[~finite])
    errors = np.abs(found[finite] - expected[finite]) / np.spacing(np.abs(expected[finite]))
    assert errors.max() <= ulps


@pytest.mark.parametrize("name", FUNCTIONS)
def test_functions_agree_with_numpy_over_all_of_float64(name):
    rng = np.random.default_rng(1)
    any_magnitude = rng.choice([-1, 1], 50_000) * 10 ** rng.uniform(-320, 308, 50_000)
    ordinary = [rng.uniform(-limit, limit, 20_000) for limit in (1, 10, 750, 1e13)]
    near_one = 1 + rng.normal(size=1000) * 10 ** rng.uniform(-16, -1, 1000)
    x = np.concatenate([any_magnitude, *ordinary, near_one, np.arange(1000) * np.pi / 2, EDGES])
    with np.errstate(all="ignore"):
        assert_within_ulps(predict(parse(f"{name}(x)", "x"), x[:, None]), evaluate(f"{name}(x)", {"x": x}), 4)


def test_powers_agree_with_numpy():
    rng = np.random.default_rng(2)
    pairs = np.concatenate(
        [
            np.column_stack([rng.uniform(0, 30, 20_000), rng.uniform(-30, 30, 20_000)]),
            np.column_stack([rng.uniform(-9, 9, 20_000), rng.integers(-20, 20, 20_000)]),
            np.column_stack([10 ** rng.uniform(-320, 308, 20_000), rng.uniform(-2, 2, 20_000)]),
            [(base, exponent) for base in EDGES for exponent in EDGES],
        ]
    )
    with np.errstate(all="ignore"):
        assert_within_ulps(predict(parse("x**y", "xy"), pairs), np.power(*pairs.T), 4)
