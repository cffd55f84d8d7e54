import numpy as np
import pytest

from hgsfi_dist import InputError
from tests.knowledge.support import noisy, searcher, table
from tests.naive import evaluate

PAIR = table(80, a=(1, 3), b=(1, 3))
LOGISTIC = "logistic(u) = 1/(1 + exp(-u))"


def test_a_function_is_shown_by_name_while_the_formula_stays_plain():
    target = 3.1 / (1 + np.exp(-(2.7 * PAIR.a - 5.2)))
    model = searcher(30_000, functions=[LOGISTIC]).fit(PAIR, target)
    assert model.display_ == "3.1*logistic(2.7*a - 5.2)"
    assert r"\mathrm{logistic}" in model.latex()
    assert f"where {LOGISTIC}" in model.summary()
    np.testing.assert_allclose(evaluate(model.formula_, dict(PAIR)), target, rtol=1e-10)


def test_a_function_may_have_several_arguments_and_repeat_them():
    product = PAIR.a * PAIR.b
    target = noisy(2 * product**2.7 / (9 + product**2.7), 0.002)
    model = searcher(60_000, functions=["hill(u, n) = u**n/(1 + u**n)"]).fit(PAIR, target)
    assert "hill(" in model.display_
    assert len(model.model_.constant_names) <= 3


def test_a_function_needs_none_of_its_primitives_and_may_call_another():
    knowledge = {"functions": [LOGISTIC, "swish(v) = v*logistic(v)"], "settings": {"primitives": ["+", "*"]}}
    model = searcher(20_000, **knowledge).fit(PAIR, PAIR.b * PAIR.a / (1 + np.exp(-PAIR.a)))
    assert model.display_ == "b*swish(a)"


@pytest.mark.parametrize(
    ("functions", "cause"),
    [
        (["1/(1 + exp(-u))"], "write .* like logistic"),
        (["exp(u) = u + 1"], "cannot be the name"),
        (["h(u) = u + v"], "unknown name 'v'"),
        (["h(u, v) = 2*u"], "does not use v"),
        (["h(u) = h(u) + 1"], "unknown function 'h'"),
        (["a(u) = 2*u"], "is also a column"),
        (["h(u) = open('f').read()"], "only numbers, names"),
        (["f0(u) = u*u + u", *(f"f{n + 1}(u) = f{n}(f{n}(u))" for n in range(12))], "limit of 1000 nodes"),
    ],
)
def test_a_bad_function_is_refused(functions, cause):
    with pytest.raises(InputError, match=cause):
        searcher(functions=functions).fit(PAIR, PAIR.a)
