import pickle

import numpy as np
import pytest

from hgsfi_dist import InputError, SymbolicRegressor
from tests.knowledge.support import noisy, searcher, table

ROWS = table(300, a=(1, 3), b=(1, 3), c=(1, 3))
LAW = ROWS.a * np.exp(-ROWS.b * ROWS.c / 4) / (1 + 0.7 * ROWS.a**2)


def test_each_fit_goes_on_from_the_last():
    target, model, lengths = noisy(LAW, 0.002), searcher(1500, warm_start=True), []
    for _ in range(8):
        lengths.append(pickle.loads(pickle.dumps(model.fit(ROWS, target))).model_.description_length)
    assert np.diff(lengths).max() < 0.1
    assert lengths[-1] < lengths[0] - 20


def test_a_law_that_was_found_is_kept_when_rows_are_added():
    model = searcher(100_000, warm_start=True).fit(ROWS[:60], LAW[:60])
    model.set_params(max_evaluations=1).fit(ROWS, LAW)
    np.testing.assert_allclose(model.predict(ROWS), LAW, rtol=1e-9)
    assert model.set_params(warm_start=False).fit(ROWS, LAW).score(ROWS, LAW) < 0.99


def test_other_columns_and_other_methods_are_refused():
    model = searcher(500, warm_start=True).fit(ROWS, LAW)
    with pytest.raises(InputError, match="lacks some of its columns"):
        model.fit(ROWS.add_prefix("new_"), LAW)
    with pytest.raises(InputError, match="hgsfi cannot go on"):
        SymbolicRegressor("hgsfi", warm_start=True).fit(ROWS, LAW)
