import numpy as np
import pint
import pytest

from hgsfi_dist import InputError
from hgsfi_dist.expression.primitives import Op
from hgsfi_dist.expression.tree import FIXED, fold
from tests.knowledge.support import constant, noisy, searcher, table

REGISTRY = pint.UnitRegistry()
MOTION = table(40, m=(1, 5), v=(1, 5))


def dimension_of(unit):
    powers = REGISTRY.Unit("" if unit == "1" else unit).dimensionality
    return np.array([powers[base] for base in ("[mass]", "[length]", "[time]")], float)


def checked_dimension(model, units):
    """Of the whole, with the constants' units as they are printed. Fails at an inconsistent sum or argument."""

    def visit(op, operands, value, slot):
        if op == Op.VARIABLE:
            return dimension_of(units[model.names[slot]]), None
        if op == Op.CONSTANT:
            return dimension_of("1" if slot == FIXED else model.units[slot]), value
        (u, _), (v, number) = operands[0], operands[-1]
        scaled = {Op.MUL: u + v, Op.DIV: u - v, Op.SQUARE: 2 * u, Op.SQRT: u / 2, Op.NEG: u, Op.ABS: u, Op.STEP: 0 * u}
        if op in scaled:
            return scaled[op], None
        if op in (Op.ADD, Op.SUB, Op.MIN, Op.MAX):
            assert number == 0 or u == pytest.approx(v, abs=1e-3)
            return u, None
        assert v == pytest.approx(0, abs=1e-3)
        assert number is not None or u == pytest.approx(0, abs=1e-3)
        return u * (number or 0), None

    return fold(model.tree, visit)[0]


@pytest.mark.parametrize("law", ["m*v**2/2", "m + v", "log(v)*m", "exp(-v/3)", "m**1.37*v"])
def test_every_formula_is_consistent_with_the_printed_units_of_its_constants(law):
    units = {"m": "kg", "v": "m/s", "y": "J"}
    model = searcher(units=units).fit(MOTION, noisy(MOTION.eval(law), 0.01))
    assert model.score(MOTION, MOTION.eval(law)) > 0.99
    for number in range(len(model.alternatives_)):
        assert checked_dimension(model.choose(number).model_, units) == pytest.approx(dimension_of("J"), abs=1e-3)


def test_a_constant_is_printed_with_its_unit():
    frame = table(30, L=(0.2, 3))
    model = searcher(units={"L": "m", "y": "s"}).fit(frame, noisy(2 * np.pi * np.sqrt(frame.L / 9.81), 0.005))
    assert constant(model, "c1").unit == "s/m^0.5"
    assert "s/m^0.5" in model.summary()


def test_units_choose_between_inputs_that_the_rows_cannot_tell_apart():
    frame = MOTION.assign(twin=MOTION.v)
    for speed, other in ("v", "twin"), ("twin", "v"):
        model = searcher(units={"m": "kg", speed: "m/s", other: "K", "y": "J"}).fit(
            frame, noisy(frame.m * frame.v**2, 0.02)
        )
        assert model.display_ == f"m*{speed}**2"


@pytest.mark.parametrize(
    ("units", "law"),
    [
        ({"a": "mm", "b": "km", "y": "m"}, "0.001*a + 1000*b"),
        ({"a": "g", "b": "m/s", "y": "J"}, "0.0005*a*b**2"),
        ({"a": "%", "b": "kg", "y": "kg"}, "0.01*a*b"),
        ({"a": "°C", "b": "J/K", "y": "J"}, "b*(a + 273.15)"),
        ({"a": "degC", "b": "1", "y": "degC"}, "b*(a + 273.15) - 273.15"),
    ],
)
def test_prefixes_and_offsets_need_no_fitted_constant(units, law):
    frame = table(40, a=(10, 90), b=(0.01, 0.9))
    model = searcher(20_000, units=units).fit(frame, frame.eval(law).to_numpy())
    np.testing.assert_allclose(model.predict(frame), frame.eval(law), rtol=1e-10)
    assert model.model_.constant_names == ()


def test_a_constant_beside_mixed_prefixes_has_the_columns_own_units():
    frame = table(30, d=(1, 9))
    model = searcher(units={"d": "mm", "y": "km"}).fit(frame, noisy(3.7 * frame.d**2, 0.005))
    assert (constant(model, "c1").value, constant(model, "c1").unit) == (pytest.approx(3.7, 0.01), "km/mm^2")


def test_a_time_far_from_zero_keeps_its_origin_beside_a_converted_target():
    frame = table(40, t=(1.7e9, 1.7e9 + 600))
    target = noisy(21 + 60 * np.exp(-(frame.t - 1.7e9) / 180), 0.003)
    model = searcher(units={"t": "s", "y": "°C"}).fit(frame, target)
    assert sorted(model.model_.units) == ["1/s", "K", "K"]


def test_a_column_without_a_unit_suits_anything():
    model = searcher(units={"m": "kg", "y": "J"}).fit(MOTION, MOTION.m * MOTION.v**2)
    assert model.display_ == "m*v**2"


def test_units_come_from_headers_on_request():
    frame = MOTION.set_axis(["mass (kg)", "speed [m/s]"], axis=1)
    model = searcher(units="header").fit(frame, (3.3 * MOTION.m * MOTION.v).rename("force (N)"))
    assert (model.display_, constant(model, "c1").unit) == ("3.3*mass*speed", "1/s")
    np.testing.assert_allclose(model.predict(frame), 3.3 * MOTION.m * MOTION.v)


def test_named_constants_of_a_template_get_units():
    knowledge = {"units": {"m": "mM", "v": "K", "y": "mM/s"}, "template": "Vm*m/(K + m)*f(v)"}
    model = searcher(**knowledge).fit(MOTION, noisy(5 * MOTION.m / (2 + MOTION.m) * np.exp(-2.3 / MOTION.v), 0.002))
    assert [constant(model, name).unit for name in ("Vm", "K", "c1")] == ["mM/s", "mM", "K"]


@pytest.mark.parametrize(
    ("knowledge", "cause"),
    [
        ({"units": {"v": "furlongz"}}, "v: unknown unit 'furlongz'"),
        ({"units": {"speed": "m/s"}}, "speed"),
        ({"units": {"v": "9**9**9**9"}}, "cannot read the unit"),
        ({"units": {"v": "m**9**9**9"}}, "cannot read the unit"),
        ({"units": {"v": "dB"}}, "logarithmic"),
        ({"units": "m/s"}, "mapping by column"),
        ({"units": "header"}, "needs column names like"),
        ({"units": {"m": "kg", "v": "m/s"}, "template": "(m + v)*f(v)"}, "can satisfy the units"),
        ({"units": {"m": "kg", "y": "J"}, "template": "k*exp(m)"}, "can satisfy the units"),
        ({"units": {"m": "mm", "v": "km"}, "template": "k*(m + v)"}, "units of different sizes"),
    ],
)
def test_bad_units_are_refused(knowledge, cause):
    with pytest.raises(InputError, match=cause):
        searcher(**knowledge).fit(MOTION, MOTION.m.to_numpy())
