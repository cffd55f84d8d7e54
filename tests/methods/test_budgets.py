"""What the methods that count their own models, without `Meter.fit`, owe to the protocol."""

import numpy as np
import pytest

from hgsfi_dist.data.dataset import Dataset
from tests.searching import predictions, search, table

HARD = "sin(5*a*b) + a"


@pytest.fixture(params=["miso", "operon", "gplearn"])
def name(request):
    if package := {"operon": "pyoperon", "gplearn": "gplearn"}.get(request.param):
        pytest.importorskip(package, reason=f"needs the extra {request.param}")
    return request.param


@pytest.mark.parametrize("limit", [1, 30, 50, 137])
def test_the_evaluation_budget_is_met_exactly(name, limit):
    data = table(HARD)
    outcome, meter = search(name, data, {"ga.population": 50}, max_evaluations=limit)
    assert (meter.evaluations, outcome.stop_reason) == (limit, "max_evaluations")
    assert outcome.history["trials"][-1] == limit
    assert np.isfinite(predictions(outcome.tree, data)).all()


@pytest.mark.parametrize("rows", [60, 200_000])
def test_a_run_that_time_cut_short_is_replayed_by_its_count(name, rows):
    data, settings = table(HARD, rows=rows), {"ga.population": 100, "ga.generations": 10**6}
    outcome, meter = search(name, data, settings, max_seconds=0.1)
    replayed, _ = search(name, data, settings, max_evaluations=meter.evaluations)
    assert outcome.stop_reason == "max_seconds"
    assert replayed.tree.tolist() == outcome.tree.tolist()
    np.testing.assert_array_equal(replayed.history["trials"], outcome.history["trials"])


def test_generations_seeds_and_the_front(name):
    data, settings = table(HARD), {"ga.population": 50, "ga.generations": 4}
    outcome, meter = search(name, data, settings)
    assert (len(outcome.history), outcome.stop_reason) == (5, "max_generations")
    assert search(name, data, settings, seed=1)[0].history.tobytes() != outcome.history.tobytes()
    sizes = [len(tree) for tree in outcome.front]
    assert sizes and sizes == sorted(set(sizes))
    assert 0 < meter.milestones[-1].cpu_seconds <= meter.cpu_seconds


def test_a_model_that_overflows_never_wins(name):
    x = np.arange(100.0)
    data = Dataset(("x",), x[:, None], np.exp(x))
    outcome, _ = search(name, data, {"ga.population": 100}, max_evaluations=400)
    assert all(np.isfinite(predictions(tree, data)).all() for tree in [outcome.tree, *outcome.front])


def test_a_constant_target(name):
    data = table("0*a + 0.5")
    outcome, _ = search(name, data, {"ga.population": 200}, max_evaluations=600)
    assert predictions(outcome.tree, data) == pytest.approx(data.target, rel=0.1)
