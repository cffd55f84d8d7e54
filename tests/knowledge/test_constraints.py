import numpy as np
import pandas as pd
import pytest
from hypothesis import event, given
from hypothesis import strategies as st

from hgsfi_dist import InputError
from hgsfi_dist.expression.parsing import parse
from hgsfi_dist.expression.primitives import BY_NAME
from hgsfi_dist.expression.values import values_of
from hgsfi_dist.knowledge.constraints import Constraints
from hgsfi_dist.knowledge.enclosures import enclosure
from hgsfi_dist.knowledge.proof import obeys
from tests.knowledge.support import dataset, noisy, offered, searcher, table
from tests.naive import evaluate
from tests.random_trees import seeded, trees

DOSES = table(30, x=(0.2, 3))
RESPONSE = noisy(DOSES.x / (0.8 + DOSES.x), 0.04)
ANY_TREE = trees(tuple(BY_NAME.values()), 5)
BOXES = st.tuples(st.sampled_from([-2.0, -0.5, 0.0, 0.3, 1.0]), st.sampled_from([0.1, 0.7, 2.5]))


def densely(tree, low, width):
    """Lines along x, by y."""
    x, y = np.meshgrid(np.linspace(low, low + width, 201), np.linspace(0.5, 1.5, 9))
    return values_of(tree, np.column_stack([x.ravel(), y.ravel()])).reshape(x.shape)


@seeded
@given(ANY_TREE, BOXES)
def test_enclosures_hold_the_values_and_their_differences(tree, box):
    (low, width), values = box, densely(tree, *box)
    jet = enclosure(tree, np.array([[low, 0.5]]), np.array([[low + width, 1.5]]), 0, 2)
    if np.isnan(jet.value.low + jet.value.high):
        return
    for order, interval in enumerate(jet):
        step = (width / 200) ** order
        differences, slack = np.diff(values, order) / step, 1e-12 * (1 + np.abs(values).max()) / step
        assert not (differences < interval.low - slack).any()
        assert not (differences > interval.high + slack).any()
    assert np.isfinite(values).all()


@seeded
@given(ANY_TREE, BOXES, st.sampled_from(["increasing(x)", "decreasing(x)", "convex(x)", "concave(x)", "between(0, 2)"]))
def test_what_is_proved_holds_under_dense_sampling(tree, box, text):
    corners = pd.DataFrame({"x": [box[0], sum(box)], "y": [0.5, 1.5]})
    event(f"proved: {(proved := obeys(tree, Constraints.read([text], dataset(corners))))}")
    if proved:
        values = densely(tree, *box)
        first, second = np.diff(values), np.diff(values, 2)
        margins = {
            "inc": first,
            "dec": -first,
            "convex": second,
            "concave": -second,
            "bet": np.minimum(values, 2 - values),
        }
        assert next(found for start, found in margins.items() if text.startswith(start)).min() > -1e-9 * (
            1 + abs(values).max()
        )


@pytest.mark.parametrize(
    ("formula", "texts", "holds"),
    [
        ("x/(0.8 + x)", "increasing(x);concave(x);between(0, 1);at(x=0) == 0;domain(x, 0, 50)", True),
        ("x**2.5/(2 + x**2.5)", "increasing(x);between(0, 1);domain(x, 0, 20)", True),
        ("sqrt(x)/(1 + sqrt(x))", "increasing(x);domain(x, 0, 9)", True),
        ("1 - exp(-x*z)", "increasing(x);increasing(z);concave(z);at(x=0) == 0", True),
        ("abs(x - 1)", "convex(x)", True),
        ("x**3 - x**2 + x", "increasing(x);domain(x, -5, 5)", True),
        ("x + step(x - 1)", "convex(x)", False),
        ("x - 0.001*step(x - 1)", "increasing(x)", False),
        ("x - 1e-4*exp(-1e12*(x - 1.2345)**2)", "increasing(x)", False),
        ("-1/(x - 5)", "increasing(x);domain(x, 0, 9)", False),
        ("x + 1e-3*z", "at(x=0) == 0", False),
        ("log(x)", "domain(x, -1, 3)", False),
    ],
)
def test_the_proof_passes_laws_and_sees_what_sampling_would_miss(formula, texts, holds):
    constraints = Constraints.read(texts.split(";"), dataset(table(9, x=(0.2, 3), z=(1, 2))))
    assert obeys(parse(formula, ["x", "z"]), constraints) == holds


def test_every_formula_obeys_on_the_wider_domain():
    constraints = ["increasing(x)", "concave(x)", "between(0, 1)", "at(x=0) == 0", "domain(x, 0, 50)"]
    model, grid = searcher(constraints=constraints).fit(DOSES, RESPONSE), np.linspace(0, 50, 5001)
    assert np.abs(model.predict(pd.DataFrame({"x": grid})) - grid / (0.8 + grid)).max() < 0.05
    for formula in offered(model):
        values = evaluate(formula, {"x": grid}) + 0 * grid
        assert abs(values[0]) < 1e-9
        assert values.max() < 1 + 1e-9
        assert np.diff(values).min() > -1e-9
        assert np.diff(values, 2).max() < 1e-9


def test_constants_are_fitted_within_the_constraints():
    target = noisy(1.3 + 2.1 * DOSES.x, 0.01)
    model = searcher(template="a + b*x", constraints=["at(x=1) == 3.41", "between(1.35, 99)", "domain(x, 0, 3)"])
    assert model.fit(DOSES, target).predict(pd.DataFrame({"x": [0.0, 1.0]})) == pytest.approx([1.35, 3.41], abs=1e-8)


@pytest.mark.parametrize("text", ["decreasing(x)", "convex(x)", "between(0, 0.5)", "at(x=1) == 0.9"])
def test_constraints_that_the_data_contradicts_are_named(text):
    with pytest.warns(UserWarning, match="The data contradicts"):
        model = searcher(20_000, constraints=[text]).fit(DOSES, noisy(DOSES.x / (0.8 + DOSES.x), 0.01))
    assert f"The data contradicts {text}" in model.summary()


@pytest.mark.filterwarnings("error")
def test_true_constraints_raise_no_doubt():
    searcher(20_000, constraints=["increasing(x)", "between(0, 1)", "domain(x, 0, 9)"]).fit(DOSES, RESPONSE)


@pytest.mark.parametrize(
    ("texts", "cause"),
    [
        ("rising(x)", "write it like increasing"),
        ("increasing(dose)", "dose"),
        ("between(1, 0)", "lower end must come first"),
        ("at(x=0)", "write it like"),
        ("domain(x, 0, inf)", "finite number"),
        ("between(0, 1);at(x=0) == 2", "no formula can obey"),
        ("at(x=0) == 1;at(x=1) == 0;increasing(x)", "no formula can obey"),
        ("between(0, __import__('os'))", "unknown function"),
    ],
)
def test_bad_constraints_are_refused(texts, cause):
    with pytest.raises(InputError, match=cause):
        searcher(constraints=texts.split(";")).fit(DOSES, RESPONSE)


def test_a_template_that_cannot_obey_is_an_error_and_no_answer():
    with pytest.raises(InputError, match="no formula was found"):
        searcher(template="x + k", constraints=["decreasing(x)"]).fit(DOSES, RESPONSE)
