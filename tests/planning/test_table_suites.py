"""Suites of the user's tables, their repeats, and a sweep over `points`."""

import os
import pickle
import threading
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from hgsfi_dist.data.problems import StudyTable
from hgsfi_dist.errors import InputError
from hgsfi_dist.planning.job import plan_job
from hgsfi_dist.planning.suites import load_problems
from hgsfi_dist.scoring.judge import judge

SHARED = Path(__file__).parents[3] / "shared/data"


def table(rows=40, target="y", seed=0):
    a, b = np.random.default_rng(seed).uniform(1, 3, (2, rows))
    return pd.DataFrame({"a": a, "b": b, target: 2 * a * b})


@pytest.fixture
def folder(tmp_path):
    """Its name would be a pattern, if it were read as one."""
    (folder := tmp_path / "[lab] ${x}").mkdir()
    table().to_csv(folder / "pump.csv", index=False)
    table(60, seed=1).assign(split=["train", "test", "train"] * 20).to_parquet(folder / "pipe.parquet")
    table(8, seed=2).to_csv(folder / "unseen.txt", index=False)
    (folder / "manifest.csv").write_text("name,target,formula,source\npump,y,2*a*b,ours\npipe,y,,\n")
    return folder


def job(folder, text, sweep=None, **settings):
    (folder / "study.yaml").write_text(text)
    given = {key.replace("data_", "data."): value for key, value in settings.items()}
    return plan_job({"suite": str(folder / "study.yaml"), **given}, sweep)


def problems(folder, text, **settings):
    return {cell.problem.name: cell.problem for cell in job(folder, text, **settings).plan.cells}


def held_out_of(cell):
    """The targets of each run's test rows."""
    return [frozenset(cell.problem.sample(cell.run_seed(run)).held_out.target) for run in range(cell.runs)]


@pytest.mark.parametrize(
    "text",
    [
        "tables: manifest.csv",
        "tables: .",
        "tables: p*\ntarget: y",
        "tables: [pump.csv, '*.parquet']\ndata.target: y",
        "tables: {path: 'p*', target: y}",
        "problems: {pump: {data: {path: pump.csv, target: y}}}\ntables: [pipe.parquet]\ndata: {target: y}",
    ],
)
def test_tables_come_by_manifest_glob_or_list(folder, text):
    found = problems(folder, text)
    assert {name: (one.n_rows, len(one.held_out)) for name, one in found.items()} == {"pump": (32, 8), "pipe": (40, 20)}
    assert found["pipe"].names == ("a", "b")
    np.testing.assert_array_equal(found["pipe"].held_out.target, table(60, seed=1)["y"][1::3])
    assert not any(one.folds for one in found.values())


def test_a_problem_adds_to_a_listed_table_and_the_command_beats_both(folder):
    text = "tables: manifest.csv\nproblems: {pump: {data.inputs: [b, a], data.held_out: 0.5}}"
    pump = problems(folder, text)["pump"]
    assert (pump.names, pump.n_rows, pump.truth.formula) == (("b", "a"), 20, "2*a*b")
    assert [one.n_rows for one in problems(folder, text, data_held_out=0.25).values()] == [30, 45]


def test_repeats_are_paired_splits_of_one_problem(folder):
    cells = job(folder, "tables: manifest.csv", {"method": ["hgsfi", "ridge"]}, data_repeats=4, runs=2).plan.cells
    assert [cell.runs for cell in cells] == [8] * 4
    for ours, theirs in (cells[:2], cells[2:]):
        splits = held_out_of(ours)
        assert splits == held_out_of(theirs)
        assert splits[:4] == splits[4:]
        assert len(set(splits)) == len({ours.problem.data_id(ours.run_seed(run)) for run in range(8)}) == 4
        assert len({ours.run_id(run) for run in range(8)}) == 8
        assert set(map(len, splits)) == {len(ours.problem.held_out)}
        train, held_out, *_ = ours.problem.sample(ours.run_seed(3))
        assert sorted([*train.target, *held_out.target]) == sorted(ours.problem.all_rows.target)


def test_more_repeats_and_runs_keep_the_earlier_ones(folder):
    few, many = (job(folder, "tables: manifest.csv", data_repeats=n, runs=n).plan.cells[0] for n in (1, 3))
    some = job(folder, "tables: manifest.csv", data_repeats=2, runs=2).plan.cells[0]
    rows = [dict(zip(map(c.run_id, range(c.runs)), held_out_of(c), strict=True)) for c in (few, some, many)]
    assert rows[0].items() < rows[1].items() < rows[2].items()
    assert job(folder, "tables: manifest.csv", data_split_seed=1).plan.cells[0].cell_id != few.cell_id


def test_a_test_file_is_never_trained_on(folder):
    planned = job(folder, "problems: {pump: {data: {path: pump.csv, test_path: unseen.txt, target: y, repeats: 3}}}")
    assert [len(rows) for rows in set(held_out_of(planned.plan.cells[0]))] == [8]
    assert [names for note, names in planned.notes.items() if "test rows are fixed" in note] == [["pump"]]


def test_the_folds_of_a_study_are_its_splits(folder):
    (cell,) = job(folder, "tables: [pump.csv]\ntarget: y", data_folds=4, data_repeats=2).plan.cells
    splits = held_out_of(cell)
    assert len(set(splits)) == 8
    assert [len(frozenset().union(*part)) for part in (splits[:4], splits[4:])] == [40, 40]


def test_a_repeat_costs_a_bit_for_each_row(tmp_path):
    table(8000).to_parquet(tmp_path / "long.parquet")
    cells = [job(tmp_path, "tables: [long.parquet]\ntarget: y", data_repeats=n).plan.cells for n in (1, 51)]
    one, many = (len(pickle.dumps(cell.problem)) for (cell,) in cells)
    assert 50 * 1000 < many - one < 50 * 1100


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs a named pipe")
@pytest.mark.parametrize(("sweep", "count"), [({"data.repeats": [3]}, 3), ({"data.split_seed": [0, 1, 2, 3]}, 4)])
def test_a_file_is_read_once_however_it_is_split(tmp_path, sweep, count):
    os.mkfifo(pipe := tmp_path / "pump.csv")

    def write_and_remove():
        with pipe.open("w") as file:
            pipe.unlink()
            table().to_csv(file, index=False)

    threading.Thread(target=write_and_remove, daemon=True).start()
    plan = plan_job({"data.path": str(pipe), "data.target": "y", "data.held_out": 0.3}, sweep).plan
    assert len({rows for cell in plan.cells for rows in held_out_of(cell)}) == plan.n_runs == count


def test_repeats_make_a_study_of_ones_own_table(folder):
    keys = {"data.path": str(folder / "pump.csv"), "data.target": "y", "data.repeats": 5}
    planned = plan_job(keys)
    assert (type(planned.plan.cells[0].problem), planned.plan.n_runs, planned.tables) == (StudyTable, 5, {})
    with pytest.raises(InputError, match="these test rows are fixed; use runs"):
        plan_job(keys | {"data.test_path": str(folder / "unseen.txt")})


def test_ones_own_table_is_tested_by_its_split_column_on_request(folder):
    keys = {"data.path": str(folder / "pipe.parquet"), "data.target": "y"}
    (unasked,) = plan_job(keys).tables.values()
    assert "data.split_column=split" in dict(unasked.left_out)["split"]
    problem = plan_job(keys | {"data.split_column": "split"}).plan.cells[0].problem
    assert (problem.refitted, problem.folds, problem.row_numbers[40:43].tolist()) == (False, 0, [2, 5, 8])


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("tables: [pump.csv, manifest.csv]", "two tables are called 'pump'"),
        ("tables: ..", r"has no manifest.csv; name its files, as in \.\./\*\.csv"),
        ("tables: '*.xlsx'", "no file matches"),
        ("tables: pump.csv", r"if this is a table, write tables: \[FILE\]"),
        ("tables: pipe.parquet", "manifest cannot be read"),
        ("tables: [[pump.csv]]", "takes a manifest, a glob or a list"),
        ("tables: [pump.csv]", "problem pump: .*data.target"),
        ("tables: 'p*'\ntarget: flow", "problem pipe: .*no column 'flow'.*also at fault: 'pump'"),
        ("problems: {p: {data: {path: gone.csv, target: y}}}", r"problem p: .*gone\.csv: there is no such file"),
        ("problems: {p: {data: {path: pump.csv, traget: y}}}", "did you mean data.target"),
        ("problems: {p: {data: {path: pump.csv, target: y}, formula: a*c}}", "problem p: .*'c'"),
        ("problems: {p: {data: {path: pump.csv, target: y}, formula: -a*b}}", "worse than its mean"),
        ("problems: {p: {data: {path: pump.csv, target: y}, formula: log(a - 2)}}", "not finite in"),
        ("problems: {p: {data: {path: pump.csv, target: y, split_column: a}}}", "row 2, column 'a'.*train or test"),
        ("problems: {p: {data: {path: unseen.txt, target: y, folds: 5}}}", "too few for data.folds=5"),
        ("problems: {p: {formula: x, ranges: {x: [0, 1]}}}\ntarget: z", "this suite has none"),
    ],
)
def test_a_fault_is_named_before_any_run(folder, text, words):
    with pytest.raises(InputError, match=words):
        job(folder, text)


def test_only_the_chosen_tables_are_read(folder):
    (folder / "pipe.parquet").write_text("PAR1")
    assert list(problems(folder, "tables: manifest.csv", problems=["pump"])) == ["pump"]


def test_the_judge_draws_its_points_as_the_columns_are_spread(tmp_path):
    random = np.random.default_rng(0)
    columns = {"even": random.uniform(0.01, 5, 200), "wide": 10 ** random.uniform(-9, -6, 200)}
    columns["signed"] = 10 ** random.uniform(0, 2, 200) * random.choice([-1, 1], 200)
    pd.DataFrame(columns).eval("y = even*wide*signed").to_parquet(tmp_path / "law.parquet")
    truth = problems(tmp_path, "formula: even*wide*signed\ndata: {path: law.parquet, target: y}")["study"].truth
    assert (truth.log_uniform, truth.either_sign) == (("wide", "signed"), ("signed",))


def test_points_are_swept_as_if_the_file_had_each(tmp_path):
    text = "formula: x**2\nranges: {x: [0, 1]}\n"
    swept = job(tmp_path, text, {"points": [20, 50]}).plan.cells
    assert [len(cell.problem.sample(0).train) for cell in swept] == [20, 50]
    assert [cell.run_id(0) for cell in job(tmp_path, text + "points: [20, 50]").plan.cells] == [
        cell.run_id(0) for cell in swept
    ]
    assert job(tmp_path, text + "points: 50").plan.cells[0].run_id(0) == swept[1].run_id(0)
    for keys in ({"suite": "wind_chill"}, {"data.path": "pump.csv"}):
        with pytest.raises(InputError, match="points applies only to generated data"):
            plan_job(keys | {"points": 20})


def test_the_prose_above_the_first_row_has_no_say(tmp_path):
    (tmp_path / "law.dat").write_text(
        'From Keeping,\n  "Inference," Van Nostrand\n' + "b1 = 1 5 0.7\n" * 9 + "1 2\n2 3\n4 5\n"
    )
    (law,) = problems(tmp_path, "tables: [law.dat]\ndata: {header_row: 0, first_row: 12, target: A}").values()
    assert law.train.target.tolist() == [1, 2, 4]


@pytest.mark.skipif(not SHARED.is_dir(), reason="needs ../shared/data")
@pytest.mark.parametrize(("manifest", "count"), [("lsr_synth", 59), ("strogatz/equations.csv", 14)])
def test_a_published_collection_is_judged_by_its_own_formulas(tmp_path, manifest, count):
    (tmp_path / "study.yaml").write_text(f"tables: {SHARED / manifest}\ntarget: label")
    found = load_problems(str(tmp_path / "study.yaml"))
    assert len(found) == count
    assert judge(found[0].truth.tree, found[0].truth, found[0].train).correct
    assert not judge(found[1].truth.tree, found[0].truth, found[0].train).correct
