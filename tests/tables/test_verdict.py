"""How a formula is tested on rows that it did not see, and what is then said of it."""

from dataclasses import replace

import numpy as np
import pytest

from hgsfi_dist import InputError, SymbolicRegressor, fit_formula
from hgsfi_dist.analysis.statistics.disagreement import widest_disagreement
from hgsfi_dist.analysis.statistics.held_out import fit_linear, verdict
from hgsfi_dist.data.dataset import Dataset
from hgsfi_dist.data.splits import folds_of, held_out_rows
from hgsfi_dist.methods.meter import Meter
from hgsfi_dist.scoring.validation import fold_budget
from hgsfi_dist.settings import Budget


def text(rows, factor=1):
    return "x,flow\n" + "".join(f"{k},{factor * k * k}\n" for k in range(rows))


def test_small_tables_are_cross_validated_and_large_ones_split(read):
    small, large = read(text(500)), read(text(501))
    assert (small.folds, small.held_out.sum(), large.folds, large.held_out.sum()) == (5, 0, 0, 100)
    assert (read(text(501), folds=3).held_out.sum(), read(text(100), held_out=0).folds) == (0, 0)
    assert read(text(24), held_out=0.2).split()[1] is None


def test_the_target_has_no_say_in_the_split(read):
    marks = read(text(100), held_out=0.2).held_out
    assert marks.sum() == 20
    assert (read(text(100, -3), held_out=0.2).held_out == marks).all()
    assert (read(text(100), held_out=0.2, split_seed=1).held_out != marks).any()


def test_an_ordered_split_holds_out_the_end(read):
    assert np.flatnonzero(read(text(50), split="ordered").held_out).tolist() == list(range(40, 50))


@pytest.mark.parametrize("other", [{"held_out": 0.2}, {"split": "ordered"}, {"test_path": "t.csv"}])
def test_two_ways_to_test_are_refused(read, other):
    with pytest.raises(InputError, match="not both"):
        read(text(50), folds=3, **other)


@pytest.mark.parametrize("grouped", [False, True])
def test_replicates_and_groups_stay_together(grouped):
    levels = np.tile(np.arange(5), 8)
    data = Dataset(("x",), levels[:, None] * 10.0, np.arange(40.0))
    data = replace(data, inputs=data.target[:, None], groups=levels) if grouped else data
    for marks, count in ((held_out_rows(data, 0.2, 0), 2), (folds_of(data, 5, 0), 5)):
        assert len(set(marks)) == count and len(set(zip(levels, marks, strict=True))) == 5


def test_folds_stay_within_the_budget():
    meter = Meter(Budget(10, 1000))
    meter.spend(1000)
    budget = fold_budget(meter, 5)
    assert budget.max_evaluations <= 1000 and 5 * budget.max_seconds <= 10
    assert fold_budget(Meter(Budget(None, 1000)), 5).max_seconds is None


def test_the_linear_fit_is_weighted_least_squares_at_any_scale():
    random = np.random.default_rng(1)
    x, y, weights = random.uniform(1, 2, (3, 30))
    inputs = np.column_stack([1e-20 * x, np.full(30, 7.0)])
    expected = np.polyval(np.polyfit(x, y, 1, w=np.sqrt(weights)), x)
    np.testing.assert_allclose(fit_linear(Dataset(("x", "c"), inputs, y, weights)).predict(inputs), expected)


@pytest.mark.parametrize(
    ("formula_errors", "linear_errors", "words"),
    [
        ([0.1] * 6, [1, 1.2, 0.9, 1, 1.1, 0.8], "beats a linear fit"),
        ([0] * 6, [1, 1.2, 0.9, 1, 1.1, 0.8], "exact to rounding"),
        ([0.99] * 6, [1] * 6, "no better than a linear fit"),
        ([0] * 6, [1e-14] * 6, "exact to rounding"),
        ([0.5] * 6, [3, 0, 0, 0.2, 0.1, 1], "too few to tell"),
        ([0.1] * 5 + [9], [1, 1.2, 0.9, 1, 1.1, 9.1], "no better than a linear fit"),
        ([50] * 6, [100] * 6, "no better than the mean"),
        ([np.nan] + [0] * 5, [1] * 6, "not finite on 1 unseen row"),
    ],
)
def test_the_verdict_claims_only_what_the_rows_show(formula_errors, linear_errors, words):
    y = np.arange(6.0) * 10
    assert words in verdict(y + formula_errors, y + linear_errors, Dataset(("x",), y[:, None], y))


@pytest.mark.parametrize(
    ("rows", "law", "noise", "words"),
    [
        (12, lambda x: 2 / x, 0, "exact to rounding on 12 rows"),
        (30, lambda x: 2 * x + 1, 0, "exact to rounding on 30 rows"),
        (30, lambda x: 470 * x, 180, "The formula is linear"),
        (30, lambda x: np.log(8.3 * x), 0.02, "beats a linear fit"),
        (30, lambda x: 5 + 0 * x, 1, "No relation was found"),
    ],
)
def test_the_verdict_on_a_small_table(rows, law, noise, words):
    random = np.random.default_rng(0)
    x = random.uniform(0.3, 5, rows)
    y = law(x) + random.normal(0, noise, rows)
    assert words in SymbolicRegressor(max_evaluations=1500, random_state=0).fit(x[:, None], y).summary()


def test_rivals_disagree_most_in_a_gap_of_the_rows():
    x = np.concatenate([np.linspace(1, 1.1, 10), np.linspace(8.9, 9, 10)])
    rows = {"x": x, "y": x + np.random.default_rng(0).normal(0, 0.1, 20)}
    found = widest_disagreement([fit_formula(form, rows, "y").model for form in ("a*x + b", "a*x**2 + b")])
    assert found.point[0] == pytest.approx(5, abs=0.1)
    assert found.high - found.low == pytest.approx(1.6, abs=0.1)
