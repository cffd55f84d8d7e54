"""The tables, in a terminal and exported."""

import csv
import io
import re

import numpy as np
import pytest
from markdown_it import MarkdownIt

from hgsfi_dist.analysis.page.notebook import Report
from hgsfi_dist.analysis.tables.overview import main_tables
from hgsfi_dist.analysis.tables.table import MAX_SHOWN_ROWS, Table
from hgsfi_dist.analysis.tables.terminal import print_tables
from tests.analysis.support import FAIL, SKIP, dictated, planned, rows_of, stored
from tests.naive import evaluate


def named(batch):
    return {table.name: table for table in main_tables(batch.results)}


def numbers_of(tables):
    return [int(name[6:]) for name in tables if re.fullmatch(r"table-\d+", name)]


@pytest.fixture(scope="module")
def koza(tmp_path_factory):
    plan = planned("+suite=koza_table3", "runs=30")
    return stored(tmp_path_factory.mktemp("koza"), plan, lambda cell, run: dictated(run < 13, 20 + run))


@pytest.mark.parametrize(
    ("suite", "numbers"),
    [("linear_table7", [8, 9]), ("nonlinear_table10", [10, 11]), ("thesis", [4, 5, 6, 8, 9, 10, 11])],
)
def test_each_suite_has_its_own_tables(tmp_path, suite, numbers):
    tables = named(stored(tmp_path, planned(f"+suite={suite}", "runs=1"), lambda cell, run: dictated(True)))
    assert numbers_of(tables) == numbers
    assert "results" not in tables


def test_suites_that_share_a_problem_keep_their_tables(koza, tmp_path):
    linear = stored(tmp_path, planned("+suite=linear_table7", "runs=1"), lambda cell, run: dictated(False))
    tables = Report(koza, linear).tables
    assert numbers_of(tables) == [4, 5, 6, 8, 9]
    assert [row["Runs"] for row in rows_of(tables["table-8"])] == ["30", "1", "1", "1"]


def test_ours_stand_beside_the_thesis_and_real_differences_are_marked(koza):
    rows = {row["Problem"]: row for row in rows_of(named(koza)["table-4"])}
    ours = {heading: rows["4.1"][f"Success % {heading}"] for heading in ("ours", "95% CI", "thesis")}
    assert ours == {"ours": "43.3", "95% CI": "27 to 61", "thesis": "43.3"}
    assert [rows[name]["Success % thesis"] for name in ("4.2", "4.4", "4.6")] == ["* 73.3", "** 0.0", "50.0"]
    assert rows["4.6"]["Generations ours"] == "26.0 ± 2.4"
    assert [rows[name]["Generations thesis"] for name in ("4.1", "4.6")] == ["** 32.85", "25.47"]


def test_incomplete_cells_and_changed_settings_are_said(tmp_path):
    plan = planned("+suite=linear_table7", "runs=30", "ga.population=9")
    table = named(stored(tmp_path, plan, lambda cell, run: FAIL if run < 9 else SKIP))["table-8"]
    assert {row["Runs"] for row in rows_of(table)} == {"9/30†"}
    assert "*" not in table.frame.to_string()
    assert re.search("120 planned, 0 finished, 36 failed.*incomplete.*ga.population=9", " ".join(table.notes))


def test_a_sweep_has_a_row_for_each_point_and_totals(tmp_path):
    plan = planned("+suite=thesis", "problems=[4.9,4.10]", "runs=4", "ga.mutation_rate=0.02,0.3")

    def outcome(cell, run):
        hits = 0 if cell.settings.mutation_rate == 0.3 else 3 if cell.problem.name == "4.9" else 1
        return dictated(True, correct=run < hits)

    tables = named(stored(tmp_path, plan, outcome))
    shown = [(row["Problem"], row["mutation_ rate"], row["Correct %"]) for row in rows_of(tables["results"])]
    assert shown == [("4.9", "0.02", "75.0"), ("4.9", "0.3", "0.0"), ("4.10", "0.02", "25.0"), ("4.10", "0.3", "0.0")]
    totals = [(row["Correct %"], row["Recovered mostly"], row["Recovered ever"]) for row in rows_of(tables["totals"])]
    assert totals == [("50.0", "1/2", "2/2"), ("0.0", "0/2", "0/2")]
    assert [row["Runs"] for row in rows_of(tables["table-8"])] == ["4", "4"]


def test_printed_wind_chill_formulas_earn_their_printed_scores(tmp_path):
    batch = stored(tmp_path, planned("+suite=wind_chill", "runs=2", "method=miso,hgsfi", "budget.evaluations=300"))
    table, data = named(batch)["wind_chill-published"], batch.sample(batch.runs["run_id"][0]).train
    paper, *ours = rows = rows_of(table)
    assert (paper["Fitness"], paper["Largest error"]) == ("0.0771", "1.470")
    best = batch.runs.groupby("method")["dead_zone_fitness"].max()
    assert {row["From"]: row["Fitness"] for row in ours} == {name: f"{best[name]:.4f}" for name in best.index}
    for row, note in zip(rows, table.notes, strict=False):
        predicted = evaluate(note.split(" = ", 1)[1], dict(zip(data.names, data.inputs.T, strict=True)))
        errors = np.abs(predicted - data.target)
        assert f"{1 / (1 + np.maximum(errors - 0.5, 0).sum()):.4f}" == row["Fitness"]
        assert f"{errors.max():.3f}" == row["Largest error"]
    assert "°F" in table.notes[-1]


@pytest.mark.parametrize("width", [50, 80, 100])
def test_tables_fit_the_terminal_and_lose_nothing(koza, capsys, monkeypatch, width):
    monkeypatch.setenv("TTY_COMPATIBLE", "1")
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setenv("COLUMNS", str(width))
    tables = list(main_tables(koza.results))
    print_tables(tables)
    text = re.sub(r"\x1b\[\d+m", "", capsys.readouterr().out)
    assert max(map(len, text.splitlines())) <= width
    assert all(cell in text for table in tables for cell in table.frame.to_numpy().ravel())
    assert width < 80 or text.count("\nProblem") == len(tables)


def test_a_pipe_gets_whole_plain_lines(capsys):
    rows = [{"Problem": "[red]a\x1b[2J\nb", "Formula": "x + " * 80 + "1"}] * (MAX_SHOWN_ROWS + 2)
    print_tables([Table.of("name", "[bold]Title", rows)])
    lines = capsys.readouterr().out.splitlines()
    assert lines[1] == "[bold]Title"
    assert lines[4] == "[red]a [2J b  " + "x + " * 80 + "1"
    assert lines[-1].startswith("2 more rows")


NAMES = ["=1+1", "-2+A1", "@x", r"\input{a} 50% & $b_1$ #^~", "[a](b) | *c* _d_ `e` <i>", 'a,"b"', "4.10"]
NAMED = Table.of("name", NAMES[3], [{"Problem": name, NAMES[0]: "-1.5e-07"} for name in NAMES])


def test_names_stay_text_in_csv():
    heading, *rows = csv.reader(io.StringIO(NAMED.to_csv()))
    assert heading == ["Problem", "'=1+1"]
    assert rows == [["'" * (position < 3) + name, "-1.5e-07"] for position, name in enumerate(NAMES)]


def test_names_stay_text_in_markdown():
    cells = [token for token in MarkdownIt().enable("table").parse(NAMED.to_markdown()) if token.children]
    assert [[(part.type, part.content) for part in cell.children] for cell in cells[3::2]] == [
        [("text", name)] for name in NAMES
    ]


def test_names_stay_text_in_latex():
    latex = NAMED.to_latex()
    escaped = r"\textbackslash{}input\{a\} 50\% \& \$b\_1\$ \#\textasciicircum{}\textasciitilde{}"
    assert rf"\caption{{{escaped}}}" in latex
    assert f"\n{escaped} & -1.5e-07 " in latex
    assert "\n{[}a](b)" in latex
