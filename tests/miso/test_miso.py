from dataclasses import replace
from itertools import product

import numpy as np
import pytest

from hgsfi_dist.data.dataset import Dataset
from hgsfi_dist.errors import InputError
from hgsfi_dist.expression.parsing import parse
from hgsfi_dist.expression.printing import spell
from hgsfi_dist.expression.tree import MAX_NODES, nest
from hgsfi_dist.methods.meter import Meter
from hgsfi_dist.methods.miso import MAX_INPUTS, shapes
from hgsfi_dist.methods.miso.blend import Blend
from hgsfi_dist.methods.miso.breeding import Breeder
from hgsfi_dist.methods.miso.settings import MisoSettings
from hgsfi_dist.planning.job import plan_job
from hgsfi_dist.scoring.run import run_once
from hgsfi_dist.settings import Budget
from tests.searching import predictions, search, table

RATES = [key for key in MisoSettings.specs() if key.endswith("_rate")]
SHORT = {"ga.generations": 15}
POINTS = np.linspace(0, 1, 21)

# Outside `search`, scaling the parabola by 2 warns that it divides by zero.
pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning:hgsfi_dist.methods.miso.shapes")


@pytest.fixture(scope="module")
def wind_chill():
    (cell,) = plan_job({"suite": "wind_chill", "runs": 30}).plan.cells
    return cell


def generations(data, settings, count):
    breeder = Breeder(Blend(data, settings), data.names, settings, 0, Meter(Budget()))
    models = list(breeder.newcomers(settings.population))
    for _ in range(count):
        yield models
        models = list(breeder.next_generation(models))


def test_the_best_of_30_runs_beats_equation_10(wind_chill):
    cell = wind_chill
    rows = [
        run_once(cell.problem, cell.method, cell.settings, cell.budget, cell.disturbance, cell.run_seed(run)).row
        for run in range(cell.runs)
    ]
    best = max(rows, key=lambda row: row.fitness)
    assert best.fitness > cell.problem.criterion.threshold and best.largest_error <= 1.5
    assert {row.generations for row in rows} == {201}
    assert [row.fitness for row in rows] == pytest.approx([row.dead_zone_fitness for row in rows])


def test_the_blend_is_equations_5_to_7(wind_chill):
    data = wind_chill.problem.train
    t, w = data.inputs.T
    blend = Blend(data, wind_chill.settings)
    np.testing.assert_allclose(blend.points, [0.5 - t / 70, (w - 5) / 40], atol=1e-15)
    f, g = blend.points[0], 1.059 * (1 - np.exp(-2.889 * blend.points[1]))
    corners = blend.load(np.array([f, g]))
    assert corners.tolist() == [data.target[(t == a) & (w == b)].item() for b in (5, 45) for a in (35, -35)]

    z00, z10, z01, z11 = moved = corners + np.array([0.2, -0.05, 0.1, 0.8])
    errors = data.target - (f * g * z11 + f * (1 - g) * z10 + (1 - f) * g * z01 + (1 - f) * (1 - g) * z00)
    assert blend.errors(moved) == pytest.approx((np.maximum(abs(errors) - 0.5, 0).sum(), errors @ errors))


def test_each_corner_makes_the_best_of_the_papers_moves(wind_chill):
    blend = Blend(wind_chill.problem.train, wind_chill.settings)
    x, y = blend.points
    start = blend.load(np.array([x, 1.059 * (1 - np.exp(-2.889 * y))])) + np.array([0.3, -0.2, 0.1, 0.6])
    expected = start
    for corner in np.eye(4):
        trials = [expected + move * corner for move in (0, -0.5, -0.25, -0.1, 0.1, 0.25, 0.5)]
        expected = min(trials, key=lambda trial: blend.errors(trial)[0])
    assert (expected != start).any()
    np.testing.assert_allclose(blend.searched(start), expected)


def test_the_operators_are_the_papers():
    f, g = (nest(parse(text, ["x"])) for text in ("2*x - x**2", "x**3"))
    x, f_x = POINTS, 2 * POINTS - POINTS**2
    for expr, expected in (
        (shapes.averaged(f, g, 0.3), 0.3 * f_x + 0.7 * x**3),
        (shapes.composed(f, g), 2 * x**3 - x**6),
        (shapes.multiplied(f, g), f_x * x**3),
        (shapes.reflected(g), 2 * x - x**3),
        (shapes.reflected(f), 2 * x - f_x),
        (shapes.scaled(f, 0.5, 0.75), (x - x**2 / 4) / 0.75),
    ):
        np.testing.assert_allclose(shapes.Shape.of(expr).at(x), expected, atol=1e-15)


def test_new_shapes_are_of_three_kinds_and_bend_both_ways():
    random = np.random.default_rng(0)
    middles = np.array([shapes.random_shape(random, 5).at(POINTS)[10] for _ in range(300)])
    kinds = [middles == 0.5, middles == 0.75, middles < 0.5, (middles > 0.5) & (middles != 0.75)]
    assert [kind.mean() for kind in kinds] == pytest.approx([1 / 3, 1 / 3, 1 / 6, 1 / 6], abs=0.08)


def test_shapes_keep_their_ends_and_size_and_the_best_model_survives():
    settings = MisoSettings.from_keys(dict.fromkeys(RATES, 1.0) | {"miso.max_shape_size": 40})
    least = np.inf
    for models in generations(table("a*exp(b)"), settings, 25):
        assert len(models) == 24
        error = min(model.error for model in models)
        assert error <= least
        least = error
        for shape in (shape for model in models for shape in model.shapes):
            assert len(shape.tree) <= 40
            assert shape.at(np.array([0.0, 1.0])) == pytest.approx([0, 1], abs=1e-10)


@pytest.mark.parametrize("rate", [None, *RATES])
def test_only_operators_make_new_models(rate):
    keys = dict.fromkeys(RATES, 0.0) | {"miso.newcomers": 0} | ({rate: 1.0} if rate else {})
    first, second = generations(table("a*exp(b)"), MisoSettings.from_keys(keys), 2)
    first, second = ({tuple(s.expr for s in model.shapes) for model in models} for models in (first, second))
    assert bool(second - first) == bool(rate)


def test_scaling_leaves_other_inputs_alone():
    keys = dict.fromkeys(RATES, 0.0) | {"miso.newcomers": 0, "miso.scaling_rate": 1, "miso.scaled_inputs": ["b"]}
    first, second = generations(table("exp(a + b)"), MisoSettings.from_keys(keys), 2)
    new = [{m.shapes[i].expr for m in second} - {m.shapes[i].expr for m in first} for i in (0, 1)]
    assert not new[0] and new[1]


@pytest.mark.parametrize("count", range(1, MAX_INPUTS + 1))
def test_the_formula_is_the_model_for_any_number_of_inputs(count):
    names = "abcde"[:count]
    data = table(f"exp(-a)*({'+'.join(names)})", names, rows=120)
    data = replace(data, weights=np.linspace(0.5, 2, len(data)))
    settings = SHORT | {"miso.max_shape_size": 100, "dead_zone": 1e-4, "miso.dead_zone_centre": 2e-4}
    outcome, _ = search("miso", data, settings)
    errors = data.target - predictions(outcome.tree, data)
    assert outcome.fitness == pytest.approx(1 / (1 + data.weights @ np.maximum(abs(errors - 2e-4) - 1e-4, 0)))
    assert outcome.history["best_performance"][-1] == pytest.approx(outcome.fitness)
    assert outcome.history["best_ss_resid"][-1] == pytest.approx(data.weights @ errors**2)
    assert errors.std() < 0.1 * data.target.std()
    assert len(parse(spell(outcome.tree, names), names)) <= MAX_NODES


def test_a_large_table_is_searched_on_a_sample_and_scored_on_all_rows():
    data = table("a*exp(-b)", rows=2000)
    outcome, _ = search("miso", data, SHORT | {"miso.max_rows": 50})
    errors = abs(data.target - predictions(outcome.tree, data))
    assert outcome.fitness == pytest.approx(1 / (1 + errors.sum()))
    assert outcome.history["best_performance"][-1] > outcome.fitness
    assert errors.mean() < 0.1 * data.target.std()


def test_missing_corners_come_from_least_squares():
    data = table("3 - a + 2*a*b")
    assert predictions(search("miso", data, SHORT)[0].tree, data) == pytest.approx(data.target, abs=1e-9)


def test_measured_corners_are_kept_unless_all_are_fitted():
    inputs = np.array(list(product([0.0, 0.5, 1.0], repeat=2)))
    data = Dataset(("a", "b"), inputs, inputs.sum(axis=1) + (inputs == 0).all(axis=1))
    kept, fitted = (Blend(data, MisoSettings(fit_corners=fit)) for fit in (False, True))
    assert kept.load(kept.points).tolist() == [1, 1, 1, 2]
    assert 0 < fitted.load(fitted.points)[0] < 1


def test_a_row_of_weight_2_counts_twice():
    data = table("a**3/b", rows=20)
    repeats = np.arange(20) % 3 + 1
    weighted, _ = search("miso", replace(data, weights=repeats * 1.0), {"ga.generations": 0})
    repeated, _ = search("miso", data.take(np.repeat(np.arange(20), repeats)), {"ga.generations": 0})
    assert weighted.fitness == pytest.approx(repeated.fitness)


@pytest.mark.parametrize(("shift", "scale"), [(2000, 1), (0, 1e30), (0, 1e-30)])
def test_the_units_of_a_table_do_not_matter(shift, scale):
    data = table("a*exp(-2*b)")
    data = replace(data, inputs=data.inputs * scale + shift, target=data.target * scale)
    errors = predictions(search("miso", data, {"ga.generations": 60})[0].tree, data) - data.target
    assert errors.std() < 0.02 * data.target.std()


def test_a_constant_input_and_fewer_rows_than_corners():
    data = table("a*b", "abcd", rows=6)
    data.inputs[:, 3] = 7
    assert predictions(search("miso", data, SHORT)[0].tree, data) == pytest.approx(data.target, rel=1e-4)


@pytest.mark.parametrize(
    ("names", "settings", "message"),
    [
        ("abcdef", {}, "at most 5 inputs, not 6"),
        ("ab", {"miso.scaled_inputs": ["w"]}, "miso.scaled_inputs names 'w'"),
        ("ab", {"ga.population": 3}, "must hold miso.elites"),
    ],
)
def test_refusals(names, settings, message):
    with pytest.raises(InputError, match=message):
        search("miso", table("a", names), settings)
