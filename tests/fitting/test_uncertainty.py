import numpy as np
import pytest

from hgsfi_dist.data.dataset import Dataset
from hgsfi_dist.expression.parsing import parse
from hgsfi_dist.fitting import uncertainty
from hgsfi_dist.fitting.description import Evidence


@pytest.mark.parametrize(("max_work", "tolerance"), [(10**9, 1e-10), (40_000, 0.05)])
def test_a_long_table_gives_the_textbook_errors_in_blocks_and_from_a_sample(monkeypatch, max_work, tolerance):
    monkeypatch.setattr(uncertainty, "_MAX_WORK", max_work)
    random = np.random.default_rng(0)
    x, weights = random.uniform(1, 3, (2, 30_000))
    noise = random.normal(size=len(x))
    design = np.column_stack([x, np.ones(len(x))])
    variance = weights @ noise**2 / (len(x) - 2)
    expected = np.sqrt(variance * np.diag(np.linalg.inv(design.T * weights @ design)))
    data = Dataset(("x",), x[:, None], x + 1 + noise, weights)
    errors = uncertainty.model_of(Evidence(data), parse("a*x + b", ["x"], ["a", "b"])).standard_errors
    np.testing.assert_allclose(errors, expected, rtol=tolerance)
