"""What the user knows reaches the method that can honour it, and stops those that cannot."""

from dataclasses import replace

import pytest

from hgsfi_dist.errors import InputError
from hgsfi_dist.methods import frontier
from hgsfi_dist.planning.job import plan_job

SUITE = """
units: {x: m, y: m}
constraints: ["increasing(x)"]
methods: {frontier: {units: {x: s, y: s}, template: "a*f(x)"}}
problems:
  line: {formula: 2*x, ranges: {x: [1, 2]}}
  square: {formula: x*x, ranges: {x: [1, 2]}, target: area, units: {x: m, area: m**2}}
"""


def _refuse(settings, rows):
    raise InputError(f"{len(rows())} rows of {rows().heading.target}")


METHOD = replace(frontier.METHOD, check_knowledge=_refuse)


@pytest.fixture
def suite(tmp_path):
    (tmp_path / "laws.yaml").write_text(SUITE)
    return str(tmp_path / "laws.yaml")


def test_a_problems_knowledge_beats_the_suites(suite):
    line, square = (cell.settings for cell in plan_job({"suite": suite}).plan.cells)
    assert (line.units, square.units) == (("x: s", "y: s"), ("area: m**2", "x: m"))
    assert (line.constraints, line.template) == (square.constraints, square.template) == (("increasing(x)",), "a*f(x)")


def test_a_method_checks_the_knowledge_against_the_rows(suite):
    with pytest.raises(InputError, match=r"^problem square: 200 rows of area$"):
        plan_job({"suite": suite, "problems": ["square"], "method": __name__})


def test_a_method_refuses_what_it_cannot_honour(suite, tmp_path):
    methods = {"method": ["frontier", "hgsfi"]}
    with pytest.raises(InputError, match="hgsfi cannot honour units"):
        plan_job({"suite": suite}, methods)
    with pytest.raises(InputError, match="hgsfi cannot honour template"):
        plan_job({"suite": "nguyen", "template": "a*f(x)"}, methods)
    (tmp_path / "pump.csv").write_text("make,x (m),y\n" + "".join(f"{'ab'[i % 2]},{i},{i * i}\n" for i in range(9)))
    table = {"data.path": str(tmp_path / "pump.csv"), "data.target": "y"}
    for key, value in (("data.group", "make"), ("data.units", "header")):
        with pytest.raises(InputError, match=f"hgsfi cannot honour {key}"):
            plan_job(table | {key: value}, methods)
