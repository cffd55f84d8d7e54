"""Values reach the settings as they were meant, with only the shell's quoting."""

from decimal import Decimal

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hgsfi_dist.cli.arguments import assignments, job_of, single_value
from hgsfi_dist.errors import InputError
from hgsfi_dist.methods.frontier.settings import FrontierSettings
from hgsfi_dist.running import study
from hgsfi_dist.running.values import parse_values, written

SPECS = FrontierSettings.specs()
CONSTRAINTS = ("increasing(conc)", "between(0, 1)", "at(conc=0, T=1) == 0", "domain(conc, 0, 50)")
FUNCTIONS = ("logistic(u) = 1/(1 + exp(-u))", "hill(u, n) = u**n/(1 + u**n)")


@pytest.fixture
def read(monkeypatch):
    """Each key's values as planning gets them, before it asks whether they suit a table."""

    def checked(settings, sweep, *others):
        choices = {key: [value] for key, value in settings.items()} | sweep
        return {key: list(map(SPECS[key].checked, values)) for key, values in choices.items()}

    monkeypatch.setattr(study, "plan_job", checked)
    return job_of


@pytest.mark.parametrize("multirun", [False, True])
@pytest.mark.parametrize(
    ("word", "value"),
    [
        ("units={speed: m/s, mass: kg, y: J}", {"speed": "m/s", "mass": "kg", "y": "J"}),
        ("units={speed:m/s,y:1}", {"speed": "m/s", "y": "1"}),
        ("units=speed: m/s, y: N m", {"speed": "m/s", "y": "N m"}),
        ("""units={"a, b: c": 'm/s', 'y': "1",}""", {"a, b: c": "m/s", "y": "1"}),
        ("units={wind (mean, 10 m): m/s, T [K]: °C}", {"wind (mean, 10 m)": "m/s", "T [K]": "°C"}),
        ("units={F: kg*m/s^2, c: J/(mol*K), rh: %}", {"F": "kg*m/s^2", "c": "J/(mol*K)", "rh": "%"}),
        ("units={Young's E: GPa, Poisson's r: 1}", {"Young's E": "GPa", "Poisson's r": "1"}),
        ("units={[Na+]: mol/L, C:N: 1, ${x}: s, 4.10: m}", {"[Na+]": "mol/L", "C:N": "1", "${x}": "s", "4.10": "m"}),
        ("units={}", {}),
        ("units.speed=m/s", {"speed": "m/s"}),
        ("units.Sepal.Length (dry)=1", {"Sepal.Length (dry)": "1"}),
        ("units.c=J/(mol*K)", {"c": "J/(mol*K)"}),
        ("units.c=sqrt(Hz)", {"c": "sqrt(Hz)"}),
        ("template=Vm*conc/(K + conc)*f(T)", "Vm*conc/(K + conc)*f(T)"),
        ("template=a*f(x, y) + b", "a*f(x, y) + b"),
        ("template=f(x, y)", "f(x, y)"),
        ("template='f(x, y)'", "f(x, y)"),
        (f"constraints=[{', '.join(CONSTRAINTS)}]", CONSTRAINTS),
        (f"constraints={', '.join(CONSTRAINTS)}", CONSTRAINTS),
        (f"constraints={list(CONSTRAINTS)}", CONSTRAINTS),
        ("""constraints=["convex('a, b')", concave(T [K])]""", ("convex('a, b')", "concave(T [K])")),
        *((f"constraints={text}", (text,)) for text in CONSTRAINTS),
        (f"functions=[{', '.join(FUNCTIONS)}]", FUNCTIONS),
        (f"functions={FUNCTIONS[1]}", FUNCTIONS[1:]),
    ],
)
def test_what_the_user_knows_arrives_intact(read, word, value, multirun):
    ((key, values),) = read([word], multirun).items()
    assert values == [SPECS[key].checked(value)]
    assert single_value(SPECS[key], written([value], SPECS[key])) == values[0]


def test_a_single_unit_beats_the_mapping_and_both_can_be_swept(read):
    assert read(["units.y=kJ", "units={x: m, y: J}", "units.t=s"]) == {"units": [("t: s", "x: m", "y: kJ")]}
    assert read(["units={},{x: m, y: J}"], True) == {"units": [(), ("x: m", "y: J")]}
    assert read(["units.x=choice(m,ft)", "units.y=J"], True) == {"units": [("x: m", "y: J"), ("x: ft", "y: J")]}
    assert read(["template=choice(null,a*f(x, y))"], True) == {"template": [None, "a*f(x, y)"]}
    assert read(["constraints=[],[between(0, 1)]"], True) == {"constraints": [(), ("between(0, 1)",)]}


@pytest.mark.parametrize(
    "words",
    [
        ["regressor.parameters={hidden_layer_sizes: (5, 3), alpha: 0.5}"],
        ["regressor.parameters.hidden_layer_sizes=(5, 3)", "regressor.parameters.alpha=0.5"],
    ],
)
def test_a_regressors_parameters_are_a_mapping_too(words):
    (cell,) = job_of(["suite=wind_chill", "method=sklearn.neural_network.MLPRegressor", *words]).plan.cells
    assert cell.settings.arguments() == {"alpha": 0.5, "hidden_layer_sizes": (5, 3)}


@pytest.mark.parametrize("place", ["header", "row"])
def test_units_can_name_their_place_in_the_file(place):
    assert assignments([f"units={place}", "units={y: J}"]) == {"data.units": place, "units": "{y: J}"}


@pytest.mark.parametrize(
    ("word", "message"),
    [
        ("units=m/s", "expected column: value, not 'm/s'"),
        ("units={x: m, y}", "expected column: value, not 'y'"),
        ("units={x: m, y: }", "expected column: value"),
        ("units={x: m, x: s}", "'x' twice"),
        ("units={x: m", "unmatched"),
        ("units={x: m},{x: s}", "add -m"),
        ("seed=sort(1,2,reverse=maybe)", "true or false"),
        ("seed=sort(1,a)", "sort cannot take"),
    ],
)
def test_refusals(word, message):
    with pytest.raises(InputError, match=message):
        job_of(["suite=nguyen", word])


@settings(deadline=None, derandomize=True)
@given(st.integers(-99, 99), st.integers(1, 99), st.integers(-30, 30).filter(bool), st.integers(0, 3), st.booleans())
def test_sorting_or_shuffling_a_range_keeps_its_values(start, width, step, decimals, reverse):
    ends = start, start + width * (1 if step > 0 else -1), step
    text = f"range({','.join(str(Decimal(end).scaleb(-decimals)) for end in ends)})"
    points = [float(Decimal(point).scaleb(-decimals)) for point in range(*ends)]
    assert parse_values(text, None) == points
    for inner in (text, f"sweep={text}", f"shuffle({text})", f"float({text})", f"sort({text},reverse=true)"):
        assert parse_values(f"sort({inner},reverse={reverse})", None) == sorted(points, reverse=reverse)


def test_a_sorted_range_is_planned_in_its_order_from_a_word_and_from_a_file(tmp_path):
    sweep = "sort(range(20,45,10),reverse=true)"
    (tmp_path / "down.yaml").write_text(f"hydra:\n  sweeper:\n    params:\n      ga.population: {sweep}\n")
    for word in (f"ga.population={sweep}", f"sweep={tmp_path / 'down.yaml'}"):
        cells = job_of(["suite=thesis", "problems=4.10", word], True).plan.cells
        assert [cell.settings.population for cell in cells] == [40, 30, 20]
