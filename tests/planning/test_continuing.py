"""`continue_from`: a search that goes on from a folder's answer."""

import json
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from hgsfi_dist import Report, load_model, load_results
from hgsfi_dist.errors import InputError
from hgsfi_dist.methods.protocol import INTERRUPTED
from tests.analysis.support import SKIP, SMALL, planned, real_run, stored
from tests.cli.commands import run

BRIEF = "budget.evaluations=300"


def write_table(name, rows):
    a, b, noise = np.random.default_rng(0).uniform(1, 3, (2000, 3))[:rows].T
    frame = pd.DataFrame({"a": a, "b": b, "unused": noise**2, "y": 2 * a * np.sin(b) + np.log(a) + 0.01 * noise})
    frame.to_csv(name, index=False)
    return frame


@pytest.fixture(autouse=True)
def scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def first(*words, rows=600):
    write_table("pump.csv", rows)
    return stored(Path("first"), planned("data.path=pump.csv", "data.target=y", "data.inputs=[a,b]", BRIEF, *words))


def only_cell(*words):
    (cell,) = planned("continue_from=first", *words).cells
    return cell


def test_the_command_goes_on_with_more_time_and_then_with_more_rows(tmp_path):
    before = first("constraints=[between(-9,9)]").runs.iloc[0]
    done = run(["continue_from=first", "out=first", "budget.evaluations=20000", "cluster.cpus=1"], tmp_path)
    assert done.returncode == 0, done.stderr
    batch = load_results("first")
    after = batch.runs.iloc[1]
    assert (after["data_id"], after["constraints"]) == (before["data_id"], before["constraints"])
    assert before["form"] in [json.loads(entry)[0] for entry in json.loads(after["earlier"])]
    assert after["description_length"] <= before["description_length"] + 1e-6
    assert [label.split()[-1] for label in batch.summary["setting"]] == ["continued=0", "continued=1"]
    assert load_model("first").formula_ == after["final_formula"]

    write_table("more.csv", 900)
    done = run(["continue_from=first", "data.path=more.csv", "out=more", BRIEF, "cluster.cpus=1"], tmp_path)
    assert done.returncode == 0, done.stderr
    assert "Only rows that the earlier search never saw are held out" in done.stdout
    latest = load_results("more").runs.iloc[0]
    assert latest["held_out_rmse"] < 1.5 * after["held_out_rmse"]
    assert pd.read_csv("more/predictions.csv")["held_out"].sum() == 900 - latest["points"]


def test_the_keys_are_handed_on_but_not_the_budget():
    first("frontier.max_size=20", "data.held_out=0.3", "data.last_row=501")
    cell = only_cell()
    assert (cell.problem.names, cell.problem.n_rows, cell.settings.max_size) == (("a", "b"), 350, 20)
    assert (cell.budget.max_evaluations, cell.budget.max_seconds) == (None, 30)
    write_table("more.csv", 700)
    cell = only_cell("data.path=more.csv", "data.folds=3", "frontier.max_size=25")
    assert (cell.problem.n_rows, cell.problem.folds, cell.settings.max_size) == (700, 3, 25)


def test_no_row_that_shaped_the_formulas_is_held_out():
    earlier = first().cells[0].problem
    write_table("more.csv", 800).sample(frac=1, random_state=0)[["y", "b", "a"]].to_csv("more.csv", index=False)
    held_out = set(only_cell("data.path=more.csv").problem.held_out.target)
    assert not held_out & set(earlier.train.target)
    assert held_out > set(earlier.held_out.target)
    assert len(held_out) == pytest.approx(160, abs=20)
    assert set(only_cell("data.split_seed=1").problem.held_out.target) < set(earlier.held_out.target)
    write_table("fewer.csv", 600)[100:].to_csv("fewer.csv", index=False)
    write_table("test.csv", 100)
    with pytest.raises(InputError, match=r"trained on \d+ test rows"):
        only_cell("data.path=fewer.csv", "data.test_path=test.csv")


def test_an_ordered_split_moves_on_to_the_last_rows():
    first("data.split=ordered")
    frame = write_table("more.csv", 1000)
    np.testing.assert_allclose(only_cell("data.path=more.csv").problem.held_out.target, frame["y"][800:])


def test_a_table_with_too_few_new_rows_is_cross_validated():
    first(rows=499)
    write_table("more.csv", 503)
    problem = only_cell("data.path=more.csv").problem
    assert (problem.held_out, problem.folds) == (None, 5)


@pytest.mark.parametrize("end", ["killed", "interrupted", "finished"])
def test_the_same_command_resumes_until_it_has_finished(end):
    def outcome(cell, number):
        result = real_run(cell, number)
        stopped = replace(result, row=replace(result.row, stop_reason=INTERRUPTED))
        return {"killed": SKIP, "interrupted": stopped, "finished": result}[end]

    first()
    plan = planned(*(words := ("continue_from=first", "out=first", "budget.evaluations=3000")))
    stored(Path("first"), plan, outcome)
    assert (planned(*words).cells[0].cell_id == plan.cells[0].cell_id) == (end != "finished")
    assert (only_cell("out=elsewhere").settings == plan.cells[0].settings) == (end == "killed")


def test_a_folder_of_the_first_release_is_continued():
    shutil.copytree(Path(__file__).parents[1] / "store/format_1_table", ".", dirs_exist_ok=True)
    (cell,) = planned("continue_from=batch", "method=frontier", BRIEF).cells
    assert cell.problem.precision_column == "w"
    assert real_run(cell, 0).row.r2 > load_results("batch").runs["r2"].max() - 0.01


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ([], "hgsfi cannot go on from an earlier search; use method=frontier"),
        (["+suite=nguyen"], "takes no suite"),
        (["data.repeats=3"], "no data.repeats"),
        (["method=frontier", "data.inputs=[unused]"], "the table now lacks some of its columns"),
        (["continue_from=nowhere"], "nowhere is not the folder of a batch"),
    ],
)
def test_what_cannot_go_on_is_refused(words, message):
    first("method=hgsfi", *SMALL)
    with pytest.raises(InputError, match=message):
        only_cell(*words)


def test_a_report_draws_each_group_with_its_own_constants():
    x, scale = np.tile(np.linspace(1, 5, 20), 4), np.repeat([1, 2, 4, 8], 20)
    noise = np.random.default_rng(0).normal(0, 0.01, 80)
    pd.DataFrame({"x": x, "lot": scale, "y": scale * x + noise}).to_csv("lots.csv", index=False)
    plan = planned("data.path=lots.csv", "data.target=y", "data.group=lot", "budget.evaluations=2000")
    report = Report(stored(Path("first"), plan))
    report.write_html("page.html")
    assert "Constants by lot" in Path("page.html").read_text()
    assert report.figures["lots-residuals-frontier"].plot.as_dict()["layers"][1]["data"]["error"].abs().max() < 0.1
    assert real_run(only_cell(BRIEF), 0).row.r2 > 0.999
