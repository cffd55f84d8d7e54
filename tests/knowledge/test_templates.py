import numpy as np
import pytest

from hgsfi_dist import InputError, SymbolicRegressor
from tests.knowledge.support import constant, names_of, noisy, offered, searcher, table
from tests.naive import evaluate

KINETICS = table(60, conc=(0.05, 3), T=(1, 4))
RATE = 5 * KINETICS.conc / (0.4 + KINETICS.conc) * np.exp(-2.3 / KINETICS["T"])
PAIR = table(80, a=(1, 3), b=(1, 3))


def test_fixed_parts_stay_and_named_constants_are_reported_by_name():
    model = searcher(template="Vm*conc/(K + conc)*f(T)").fit(KINETICS, noisy(RATE, 0.005))
    for name, truth in ("Vm", 5), ("K", 0.4):
        assert abs(constant(model, name).value - truth) < 4 * constant(model, name).standard_error < 0.1 * truth
    for formula in offered(model):
        fixed, _, hole = formula.partition(" + conc)*")
        assert "*conc/(" in fixed
        assert names_of(hole) <= {"T"}


@pytest.mark.parametrize(
    ("template", "law"),
    [
        ("f(a)*g(b)", "a/(a + 0.4)*exp(-1.7*b)"),
        ("f(a) + f(b)", "a*log(1 + a) + b*log(1 + b)"),
        ("a*sin(f(a/b))", "a*sin(2.3*a/b)"),
        ("f(a, b)/(k + f(a, b))", "a*b**2/(3.3 + a*b**2)"),
        ("A*exp(-f(b)*a) + c", "2.2*exp(-0.3*b**2*a) + 0.7"),
    ],
)
def test_holes_are_filled_exactly(template, law):
    model = searcher(60_000, template=template).fit(PAIR, evaluate(law, dict(PAIR)))
    wider = table(50, 1, a=(0.5, 5), b=(0.5, 5))
    np.testing.assert_allclose(model.predict(wider), evaluate(law, dict(wider)), rtol=1e-7, atol=1e-9)


def test_a_hole_cannot_use_an_input_that_it_was_not_given():
    model = searcher(template="k*b + f(a)").fit(PAIR, PAIR.a * PAIR.b**3)
    assert all(formula.count("b") - formula.count("abs") == 1 for formula in offered(model))


def test_a_template_without_holes_is_only_fitted():
    model = searcher(template="Vm*conc/(K + conc)*exp(-E/T)").fit(KINETICS, RATE)
    assert model.stop_reason_ == "fitted"
    assert dict(model.constants_[["name", "value"]].values) == pytest.approx({"Vm": 5, "K": 0.4, "E": 2.3})


def test_an_input_far_from_zero_works_in_a_hole():
    frame = table(60, year=(2005, 2024), n=(1, 3))
    model = searcher(30_000, template="n*f(year)").fit(frame, frame.n * 80 * np.exp(0.41 * (frame.year - 2005)))
    assert model.stop_reason_ == "exact"


def test_a_start_formula_takes_named_constants():
    settings = {"start_formulas": ["top*conc/(half + conc)*exp(-E/T)"]}
    model = searcher(10, settings=settings).fit(KINETICS, RATE)
    np.testing.assert_allclose(model.predict(KINETICS), RATE, rtol=1e-9)


@pytest.mark.parametrize(
    ("template", "cause"),
    [
        ("a*x + b", "names no column"),
        ("Vm*conc/(K + Conc)", "did you mean 'conc'"),
        ("conc*f(temperature)", "must be a column"),
        ("f(conc/K)", "must be a column"),
        ("f(g(T))", "must be a column"),
        ("f(T) + f(T, conc)", "different numbers of arguments"),
        ("conc(1 + T)", "is a column"),
        ("Exp(T)*conc", "did you mean exp"),
        ("y*f(T)", "uses the target"),
        ("f(log(1 - T))", "not finite"),
        ("__import__('os').system('true')", "only numbers, names"),
        ("+".join(["conc*T"] * 60), "more than 200 nodes"),
    ],
)
def test_a_bad_template_is_refused_in_one_line(template, cause):
    with pytest.raises(InputError, match=cause) as refusal:
        searcher(template=template).fit(KINETICS, RATE.to_numpy())
    assert "\n" not in str(refusal.value)


@pytest.mark.parametrize(
    "knowledge",
    [
        {"template": "f(T)"},
        {"units": {"T": "K"}},
        {"constraints": ["convex(T)"]},
        {"group": "T"},
        {"functions": ["h(u) = u/2"]},
    ],
)
def test_another_method_refuses_what_it_cannot_honour(knowledge):
    with pytest.raises(InputError, match=f"hgsfi cannot honour {next(iter(knowledge))}"):
        SymbolicRegressor("hgsfi", **knowledge).fit(KINETICS, RATE)
