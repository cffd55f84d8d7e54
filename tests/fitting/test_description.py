"""The noise models, and the description length that rests on them."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import stats
from scipy.optimize import linprog

from hgsfi_dist.data.dataset import Dataset
from hgsfi_dist.expression.parsing import parse
from hgsfi_dist.expression.tree import constants_of, with_constants, with_free_constants
from hgsfi_dist.fitting.description import Evidence
from hgsfi_dist.fitting.model import Model
from hgsfi_dist.fitting.noise import Growing, Laplace, Loss, Noise, Residuals, Skewed
from hgsfi_dist.fitting.refitting import refitted
from hgsfi_dist.fitting.soundness import Flaw, Probes
from hgsfi_dist.fitting.uncertainty import model_of

RANDOM = np.random.default_rng(0)
X, NOISE = RANDOM.uniform(0.5, 20, 400), RANDOM.normal(size=400)
AUTO = Loss("auto")


def rows(y, x=X, **more):
    return Dataset(("x",), x[:, None], y, **more)


def free(formula):
    return with_free_constants(parse(formula, "x"))


@pytest.mark.parametrize(
    ("noise", "reference"),
    [
        (Noise(2.0), stats.norm(X, 2)),
        (Growing(0.1, 3.0, 1.0), stats.norm(X, 0.1 * np.hypot(X, 3))),
        (Laplace(2.0), stats.laplace(X, 2)),
        (Skewed(0.4), stats.gamma(0.4**-2, scale=X * 0.4**2)),
    ],
)
def test_each_likelihood_is_that_of_its_distribution(noise, reference):
    y = reference.rvs(random_state=1)
    at = Residuals(y - X, X, y, np.ones(len(X)), 1e-13)
    np.testing.assert_allclose(noise.nats(at), -reference.logpdf(y), atol=1e-4)
    assert noise.estimated(at).sigma == pytest.approx(noise.sigma, rel=0.15)


@pytest.mark.parametrize(
    ("errors", "name", "power"),
    [
        (NOISE, "constant", None),
        (0.1 * X * NOISE, "proportional", None),
        (0.1 * np.hypot(X, 5) * NOISE, "growing", 1),
        (0.4 * np.sqrt(X) * NOISE, "growing", 0.5),
        (3 * X * (RANDOM.gamma(2, 0.5, 400) - 1), "skewed", None),
    ],
)
def test_the_kind_of_noise_is_inferred(errors, name, power):
    found = refitted(Evidence(rows(3 * X + errors), AUTO), free("2*x"))
    assert (found.scatter.noise.name, getattr(found.scatter.noise, "power", None)) == (name, power)
    assert not found.scatter.wild.any()


def test_standard_errors_follow_the_noise_model():
    y = 3 * X * (1 + 0.1 * NOISE)
    y[[5, 50]] *= 4
    evidence = Evidence(rows(y), AUTO)
    model = model_of(evidence, refitted(evidence, free("2*x")).tree)
    assert model.wild_rows == (5, 50)
    assert model.standard_errors[0] == pytest.approx(3 * 0.1 / np.sqrt(398), rel=0.1)


@pytest.mark.parametrize(("stated", "name"), [(1.0, "known"), (0.2, "constant")])
def test_known_errors_are_believed_unless_the_rows_refute_them(stated, name):
    evidence = Evidence(rows(5 + NOISE, weights=np.full(400, stated**-2), known_errors=True), AUTO)
    model = model_of(evidence, refitted(evidence, free("1")).tree)
    assert model.noise.name == name
    assert model.standard_errors[0] == pytest.approx((1 if name == "known" else NOISE.std(ddof=1)) / 20)


@pytest.mark.parametrize("zone", [0.0, 0.5])
def test_the_absolute_loss_reaches_the_linear_programme_optimum(zone):
    x, y = X[:60], 2 * X[:60] + np.random.default_rng(3).standard_t(2, 60)
    design, slack = np.column_stack([x, np.ones(60)]), -np.eye(60)
    constraints = np.block([[design, slack], [-design, slack]]), np.concatenate([zone + y, zone - y])
    optimum = linprog([0, 0, *[1] * 60], *constraints, bounds=[(None, None)] * 2 + [(0, None)] * 60)
    found = refitted(Evidence(rows(y, x), Loss("dead_zone", zone)), free("1*x + 1"))
    assert np.maximum(np.abs(found.residuals.values) - zone, 0).sum() == pytest.approx(optimum.fun, rel=2e-3)


def test_units_shift_every_length_alike():
    def lengths(scale):
        evidence = Evidence(rows(scale * (3 * X + 4 + NOISE), X / scale), AUTO)
        return np.array([refitted(evidence, free(formula)).nats for formula in ("2*x", "2*x + 1", "2*x*x + 2*x + 1")])

    assert lengths(1.0).argmin() == 1
    np.testing.assert_allclose(lengths(1000.0) - lengths(1.0), 400 * np.log(1000), atol=0.01)


def test_a_frequency_costs_more_than_a_slope_for_the_precision_that_it_needs():
    def length(frequency):
        return Evidence(rows(np.sin(frequency * X) + 0.1 * NOISE)).describe(free(f"sin({frequency}*x)")).nats

    assert length(20.3) - length(2.03) == pytest.approx(np.log(10), abs=0.2)


def test_a_long_table_is_described_on_all_its_rows():
    x = np.random.default_rng(1).uniform(1, 2, 30_000)
    y = 3 * x + np.random.default_rng(2).normal(size=len(x))
    nats = Evidence(rows(y, x)).describe(free("3*x")).nats
    assert 0 < nats + stats.norm(3 * x, np.sqrt(np.mean((y - 3 * x) ** 2))).logpdf(y).sum() < 15


def test_repeats_and_precisions_are_told_apart():
    data, line = rows(2 * X + NOISE), free("2*x")
    twice, precise = (
        replace(data, weights=np.full(400, 2.0), repeats=np.full(400, 2.0)),
        replace(data, weights=np.full(400, 2.0)),
    )
    errors = [model_of(Evidence(one), line).standard_errors[0] for one in (data, twice, precise)]
    np.testing.assert_allclose(errors, np.array([1, 0.5**0.5, 1]) * errors[0], rtol=1e-3)


def test_a_model_comes_back_from_its_record_with_each_constant_as_it_was():
    tree = with_constants(parse("a*x**1.5*exp(-k*x)/(1 + k*x)", "x", ["a", "k"]), np.array([2.0, 0.3]))
    data = rows(Model(tree, (), (), np.empty(0)).predict(X[:, None]) + 0.01 * NOISE)
    model = model_of(Evidence(data), tree)
    again = Model.from_record(model.record(), data.columns)
    assert again.form == "c1*x**1.5*exp(-c2*x)/(1 + c2*x)" and constants_of(again.tree).tolist() == [2, 0.3]
    assert again.record() == model.record() and again.noise == model.noise


@pytest.mark.parametrize(
    ("formula", "flaw"),
    [
        ("x/(x + 3)", Flaw.NONE),
        ("sin(3*x)", Flaw.NONE),
        ("1e-9/(x - 7.1)", Flaw.POLE),
        ("1e-19/(x - 7.1)**2", Flaw.POLE),
        ("1e-19*(x - 7.1)**-4", Flaw.POLE),
        ("1e-9*tan(x/5)", Flaw.POLE),
        ("900*exp(-((x - 7.5)/0.1)**2)", Flaw.ESCAPE),
        ("sin(9*x)", Flaw.WAVE),
        ("sqrt((x - 7.5)**2 - 0.01)", Flaw.UNDEFINED),
        ("1/exp(50*x)", Flaw.UNDEFINED),
    ],
)
def test_flaws_between_the_rows(formula, flaw):
    x = np.arange(1, 21, 1 / 3)
    assert Probes.between(rows(x, x), 2000).checker().flaw(parse(formula, "x")) is flaw
