import tracemalloc

import numpy as np
import pytest

from hgsfi_dist.data.dataset import Dataset
from hgsfi_dist.errors import InputError
from hgsfi_dist.expression.parsing import parse
from hgsfi_dist.expression.primitives import BY_NAME
from hgsfi_dist.expression.printing import spell
from hgsfi_dist.expression.tree import depth
from hgsfi_dist.methods.hgsfi import METHOD
from hgsfi_dist.methods.hgsfi.search import search
from hgsfi_dist.methods.hgsfi.settings import HgsfiSettings
from hgsfi_dist.methods.hgsfi.simplifying import final_model
from hgsfi_dist.methods.meter import Fitter, Meter
from hgsfi_dist.settings import Budget
from tests.naive import evaluate

X = np.linspace(-2, 3, 40)
DATA = Dataset(("x",), X[:, None], np.sin(3 * X) * np.exp(X / 2) + X**3)


class Spy(Fitter):
    def __init__(self):
        self.fits = []

    def fit(self, forest, rows, settings):
        self.fits.append(super().fit(forest, rows, settings))
        return self.fits[-1]


def run(data=DATA, seed=0, budget=None, fitter=None, **settings):
    small = {"population": 60, "max_generations": 8, "convergence": None}
    return search(data, HgsfiSettings(**small | settings), seed, Meter(budget or Budget(), fitter))


def predictions(outcome, data=DATA):
    return evaluate(spell(outcome.tree, data.names), dict(zip(data.names, data.inputs.T, strict=True)))


def test_the_history_has_the_columns_of_figure_19():
    spy = Spy()
    outcome = run(fitter=spy, population=500, max_generations=3, lm=False)
    history, performance = outcome.history, 1 / (1 + np.concatenate([fits.absolute for fits in spy.fits]))
    assert outcome.stop_reason == "max_generations"
    assert history["generation"].tolist() == [0, 1, 2, 3]
    assert (history["trials"][0], history["trials"][-1]) == (500, len(performance))
    assert all(450 <= changed < 475 for changed in np.diff(history["trials"]))
    assert history["average_performance"][0] == pytest.approx(performance[:500].mean())
    for row in history:
        assert row["online"] == pytest.approx(performance[: row["trials"]].mean())
        assert row["best_performance"] == performance[: row["trials"]].max()
        assert row["offline"] == pytest.approx(history["best_performance"][: row["generation"] + 1].mean())
    residuals = DATA.target - predictions(outcome)
    assert outcome.fitness == pytest.approx(1 / (1 + np.abs(residuals).sum()))
    assert history["best_ss_resid"][-1] == pytest.approx(residuals @ residuals)
    assert history["best_r2"][-1] == pytest.approx(1 - np.mean(residuals**2) / DATA.target.var())


def test_without_elitism_the_best_can_die_out_but_is_still_returned():
    outcome = run(elitism=False, crossover_rate=1, mutation_rate=0.3, max_generations=20, lm=False)
    best = outcome.history["best_performance"]
    assert (np.diff(best) < 0).any()
    assert outcome.fitness == pytest.approx(best.max())


@pytest.mark.parametrize("simplify", [False, True])
def test_unchanged_individuals_are_not_scored_again(simplify):
    assert run(crossover_rate=0, mutation_rate=0, simplify=simplify).history["trials"].tolist() == [60] * 9


def test_the_search_stops_in_the_first_generation_that_converges():
    outcome = run(population=300, max_generations=50, convergence=0.95)
    test_values = 1 - (1 / outcome.history["best_performance"] - 1) / np.abs(DATA.target).sum()
    assert outcome.stop_reason == "converged"
    assert test_values[-1] > 0.95 >= test_values[:-1].max()


def test_simplifying_during_the_run_shrinks_trees_within_the_depth():
    nodes = {}
    for simplify in (False, True):
        spy = Spy()
        run(fitter=spy, simplify=simplify, max_generations=1, population=200, max_depth=4)
        nodes[simplify] = len(spy.fits[-1].forest.nodes)
        assert max(map(depth, spy.fits[-1].forest.trees())) <= 4
    assert nodes[True] < 0.9 * nodes[False]


def test_a_start_formula_has_its_constants_fitted():
    data = Dataset(("x",), X[:, None], 1.7 * X**3 + np.exp(0.6 * X))
    outcome = run(data, start_formulas=("2*x**3 + exp(0.5*x)",), population=2, max_generations=0)
    assert predictions(outcome, data) == pytest.approx(data.target, abs=1e-6)


def test_a_start_formula_is_not_made_worse_by_least_squares():
    data = Dataset(("x",), X[:, None], 2 * X + 50 * (X == 3))
    outcome = run(data, start_formulas=("2*x",), population=2, max_generations=0)
    assert spell(outcome.tree, data.names) == "2*x"


def test_a_model_that_is_not_finite_is_never_returned():
    outcome = run(start_formulas=("log(x)",), budget=Budget(max_evaluations=1))
    assert predictions(outcome) == pytest.approx(np.full(len(X), DATA.target.mean()))


def test_python_can_evaluate_a_model_that_algebra_must_leave_alone():
    tree = parse("(x + 1e17) - 1e17 + x/where((t := 2 - 2) == 0, 1.7e+140, 3/t)", ("x",))
    final = spell(final_model(tree, 10 * DATA.inputs, HgsfiSettings()), ("x",))
    assert final == "x + 1e+17 - 1e+17 + x/1.7e+140"


def test_a_constant_base_needs_no_protection():
    tree = final_model(parse("abs(-2.5)**x", ("x",)), DATA.inputs, HgsfiSettings(primitives=("**",)))
    assert spell(tree, ("x",)) == "2.5**x"


def test_a_weight_counts_as_repeated_rows():
    weights = 1 + np.arange(len(X)) % 3
    weighted = Dataset(DATA.names, DATA.inputs, DATA.target, weights.astype(float))
    first, second = (run(data, lm=False) for data in (weighted, DATA.take(np.repeat(range(len(X)), weights))))
    for column in first.history.dtype.names:
        assert first.history[column] == pytest.approx(second.history[column])


@pytest.mark.parametrize("name", BY_NAME)
def test_protection_keeps_each_primitive_finite(name):
    x, spy = np.array([-2, -1e-4, 0, 1e-4, 2]), Spy()
    run(Dataset(("x",), x[:, None], x), fitter=spy, primitives=(name,), initial_depth=2, max_generations=0)
    # 0 to a negative power is infinite, which counts as overflow.
    assert np.isfinite(spy.fits[0].absolute).mean() > (0.6 if name == "**" else 0.999)


def test_memory_does_not_grow_with_the_generations():
    def peak(generations):
        tracemalloc.start()
        run(population=300, max_generations=generations, max_depth=4, lm=False)
        _, most = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        return most

    run()
    assert peak(500) - peak(20) < 500 * 1000  # a generation's nodes take 40 kB, and its row of history 0.4 kB


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ({"ga.mutation_rate": 1.5}, "ga.mutation_rate must be 0 to 1"),
        ({"ga.max_depth": 3}, "ga.initial_depth"),
        ({"primitives": []}, "at least one"),
        ({"ga.population": 2, "start_formulas": ["x"] * 3}, "no room"),
        ({"start_formulas": ["x + z"]}, "z"),
        ({"ga.max_depth": 4, "start_formulas": ["sin(sin(sin(sin(x))))"]}, "5 levels"),
    ],
)
def test_impossible_settings_are_refused(values, message):
    with pytest.raises(InputError, match=message):
        METHOD.check(HgsfiSettings.from_keys(values), ("x",))


def test_the_order_of_the_primitives_makes_no_new_setting():
    assert HgsfiSettings(primitives=("sin", "+", "sin")) == HgsfiSettings(primitives=("+", "sin"))


@pytest.mark.parametrize("adaptive_rates", [False, True])
def test_time_stops_a_run_with_nothing_to_do_and_its_count_replays_it(adaptive_rates):
    idle = {"crossover_rate": 0, "mutation_rate": 0, "max_generations": 10**6, "adaptive_rates": adaptive_rates}
    run()  # loads the kernels
    timed = run(budget=Budget(max_seconds=0.2), **idle)
    replayed = run(budget=Budget(max_evaluations=int(timed.history["trials"][-1])), **idle)
    assert timed.stop_reason == "max_seconds"
    assert (timed.tree.tolist(), timed.history.tolist()) == (replayed.tree.tolist(), replayed.history.tolist())


def test_adaptive_rates_are_seeded_and_keep_to_the_budget():
    fixed, first, again = (run(adaptive_rates=adaptive) for adaptive in (False, True, True))
    assert first.history.tolist() == again.history.tolist() != fixed.history.tolist()
    assert run(budget=Budget(max_evaluations=100), adaptive_rates=True).history["trials"][-1] == 100
    assert len(run(adaptive_rates=True, population=2, mutation_method=1, permutation_rate=1).history) == 9
