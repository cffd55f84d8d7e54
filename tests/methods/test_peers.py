from dataclasses import replace

import numpy as np
import pytest

from hgsfi_dist.errors import InputError
from hgsfi_dist.expression.primitives import PRIMITIVES
from hgsfi_dist.expression.tree import flatten
from hgsfi_dist.methods import peers
from hgsfi_dist.methods.frontier.settings import FrontierSettings
from hgsfi_dist.methods.gplearn import GplearnSettings
from hgsfi_dist.methods.operon import NODE_TYPES, OperonSettings
from hgsfi_dist.methods.registry import differences
from tests.searching import predictions, search, table

needs = {
    name: pytest.mark.skipif(not peers.installed_version(package), reason=f"needs the extra {name}")
    for name, package in {"operon": "pyoperon", "gplearn": "gplearn"}.items()
}
each_peer = pytest.mark.parametrize("name", [pytest.param(name, marks=mark) for name, mark in needs.items()])


def test_the_peers_get_the_primitives_of_frontier_and_state_their_differences():
    ours = FrontierSettings().primitives
    assert GplearnSettings().primitives == ours
    assert set(OperonSettings().primitives) == set(ours) - {"min", "max", "step", "erf"}
    assert [line.split(":")[0] for line in differences(["miso", "operon", "gplearn"])] == ["operon", "gplearn"]


@pytest.mark.parametrize("name", needs)
def test_a_missing_extra_is_named_before_any_work(name, monkeypatch):
    monkeypatch.setattr(peers, "installed_version", lambda package: None)
    with pytest.raises(InputError, match=rf"hgsfi-dist\[{name}\]"):
        search(name, table("a"))


@each_peer
def test_an_exact_fit_ends_the_search(name):
    data = table("a - a/b")
    outcome, _ = search(name, data, {"primitives": ["+", "-", "*", "/"]}, max_evaluations=20_000)
    assert outcome.stop_reason == "exact"
    assert predictions(outcome.tree, data) == pytest.approx(data.target, abs=1e-5)


@each_peer
@pytest.mark.parametrize("primitives", [["exp"], ["/"], ["+", "sin"]])
def test_any_set_of_primitives_is_kept_to(name, primitives):
    settings = {"primitives": primitives, "ga.population": 50}
    outcome, _ = search(name, table("cos(a)*log(b)"), settings, max_evaluations=300)
    used = {PRIMITIVES[op].name for op in outcome.tree["op"].tolist() if op in PRIMITIVES}
    assert used <= {*primitives, "+", "-", "*", "/", "neg", "sq", "**"}


@each_peer
def test_weights_count(name):
    data = table("a*b")
    data = replace(data, target=np.where(np.arange(60) < 20, data.target, 50), weights=np.repeat([1e6, 1, 1], 20))
    outcome, _ = search(name, data, max_evaluations=2000)
    assert predictions(outcome.tree, data)[:20] == pytest.approx(data.target[:20], rel=1e-3)


@needs["operon"]
def test_operons_models_keep_their_errors_as_our_trees():
    from hgsfi_dist.methods.operon.algorithm import Algorithm, Stopped

    class FirstGeneration:
        def scored(self):
            pass

        def finished_generation(self):
            raise Stopped

    data = table("a - b**2", low=0.1, high=0.9)
    algorithm = Algorithm(data.inputs, data.target, OperonSettings(primitives=tuple(NODE_TYPES)))
    algorithm.run(0, FirstGeneration())
    agrees = {op: [] for op in PRIMITIVES if PRIMITIVES[op].name in NODE_TYPES and not PRIMITIVES[op].plain}
    for model in algorithm.population():
        tree = flatten(algorithm.expression(model.tree))
        with np.errstate(all="ignore"):
            error = 1 - np.corrcoef(predictions(tree, data), data.target)[0, 1] ** 2
        for op in agrees.keys() & set(tree["op"].tolist()) if model.error < 0.95 else ():
            agrees[op].append(abs(error - model.error) < 0.02)
    assert min(np.mean(verdicts) for verdicts in agrees.values()) > 0.9


@needs["operon"]
def test_an_error_on_operons_thread_is_not_lost(monkeypatch):
    monkeypatch.setattr("hgsfi_dist.methods.meter.Meter.spend", lambda meter, count: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        search("operon", table("a"))


@needs["operon"]
def test_operon_breeds_as_its_own_regressor_does():
    from pyoperon.sklearn import SymbolicRegressor

    data, settings = table("a*b/(1 + a*a)"), OperonSettings()
    own = SymbolicRegressor(
        allowed_symbols=",".join([*(NODE_TYPES[name].lower() for name in settings.primitives), "constant,variable"]),
        objectives=["nmse", "length"],
        optimizer_iterations=settings.optimizer_iterations,
        max_length=settings.max_size,
        population_size=100,
        generations=6,
        random_state=3,
    ).fit(data.inputs.astype(np.float32), data.target.astype(np.float32))
    outcome, _ = search("operon", data, {"ga.population": 100, "ga.generations": 6}, seed=3)
    least = min(model.GetFitness(0) for model in own.individuals_)
    assert outcome.history["best_performance"][-1] == 1 / (1 + least)


@needs["gplearn"]
def test_gplearn_breeds_as_its_own_fit_does():
    from hgsfi_dist.methods.gplearn.search import regressor

    data = table("a**2*log(b) + 1", low=0.1)
    outcome, _ = search("gplearn", data, {"ga.population": 80, "ga.generations": 3}, seed=5)
    with np.errstate(all="ignore"):
        own = regressor(GplearnSettings(population=80), data).set_params(generations=4, random_state=5)
        errors = np.array(own.fit(data.inputs, data.target).run_details_["best_fitness"])
    np.testing.assert_allclose(outcome.history["best_performance"], 1 / (1 + errors))
    spread = np.abs(data.target - np.median(data.target)).mean()
    chosen = np.abs(predictions(outcome.tree, data) - data.target).mean() / spread
    penalty = own.parsimony_coefficient * own.run_details_["best_length"][errors.argmin()]
    assert -1e-9 <= chosen - errors.min() < penalty  # which may prefer a shorter one


@needs["operon"]
def test_operons_smallest_settings():
    data, settings = table("sin(a*b)", rows=2), {"ga.population": 2, "operon.max_size": 3}
    # Two models can both be constants, and then never meet an input.
    outcomes = [search("operon", data, settings, seed)[0] for seed in range(5)]
    assert any(np.allclose(predictions(tree, data), data.target) for outcome in outcomes for tree in outcome.front)
    assert {len(outcome.tree) for outcome in outcomes} == {1}  # any line passes through two rows
