"""What is printed and written after a search on a user's table."""

import os
import pickle
import re
import signal
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone

from hgsfi_dist import InputError, load_model, load_results, read_table
from hgsfi_dist.analysis.statistics.results import best_of_cells
from hgsfi_dist.batch.ledger import Ledger
from hgsfi_dist.cli.main import main
from tests.analysis.support import SMALL, planned, print_nothing, stored
from tests.batch.support import started
from tests.cli.commands import PROGRAM, run
from tests.naive import evaluate

QUICK = "budget.evaluations=2000"
PUMP = ["data.path=pump.csv", "data.target=flow", QUICK, "cluster.cpus=1", "out=out"]


def table_in(folder, rows=60, noise=0.05, name="pump.csv", seed=0):
    random = np.random.default_rng(seed)
    speed, head = random.uniform(1, 5, (2, rows))
    frame = pd.DataFrame({"speed": speed, "head": head, "flow": 3.1 * speed**2 / head + random.normal(0, noise, rows)})
    frame.to_csv(folder / name, index=False)
    return read_table(folder / name)


def searched(folder, *words):
    """In this process, with no Ray."""
    stored(folder / "out", planned(f"data.path={folder / 'pump.csv'}", "data.target=flow", QUICK, *words))
    return load_model(folder / "out")


@pytest.fixture(scope="module")
def answered(tmp_path_factory):
    """The command's output and folder for an untidy table with a typo, and the table's usable rows."""
    folder = tmp_path_factory.mktemp("answer")
    frame = table_in(folder).set_axis(["=speed (1/s)", "lambda", "flow"], axis=1)
    frame.insert(0, "site", "Bern")
    frame.loc[7, "lambda"], frame.loc[20, "flow"] = None, -999
    frame.to_csv(folder / "pump.csv", sep=";", decimal=",")
    done = run([*PUMP, "data.drop_blanks=true"], folder)
    assert done.returncode == 0, done.stderr
    return done.stdout, folder / "out", read_table(folder / "pump.csv").dropna()


def test_the_command_answers_in_the_users_terms(answered):
    printed, out, kept = answered
    for expected in (
        "Dropped 1 row with blanks: 9.",
        "Left out: 'site'",
        "cannot explain: 22.",
        "Cross-validated, 59 rows",
        "beats a linear fit",
        "Report: out/report.html",
    ):
        assert expected in printed
    slope = re.search(r"^  flow = (\d\.\d{2,4})\*speed_1_s\*\*2/lambda_$", printed, re.M)[1]
    assert float(slope) == pytest.approx(3.1, abs=0.01)
    assert re.search(r"^  =.*C2", printed, re.M)

    written, (row,) = pd.read_csv(out / "predictions.csv"), pd.read_parquet(out / "runs").itertuples()
    assert list(written)[:7] == ["row", "'=speed (1/s)", "lambda", "flow", "predicted", "residual", "held_out"]
    assert written["row"].tolist() == (kept.index + 2).tolist()
    assert written["row"][written["set_aside"]].tolist() == [22]
    columns = {"speed_1_s": kept["=speed (1/s)"].to_numpy(), "lambda_": kept["lambda"].to_numpy()}
    np.testing.assert_allclose(written["predicted"], evaluate(row.formula, columns), rtol=1e-9)
    assert np.sqrt(((written["flow"] - written["predicted_unseen"]) ** 2).mean()) == pytest.approx(row.held_out_rmse)
    assert (written["predicted_unseen"] != written["predicted"]).all()


def test_the_estimator_gives_the_commands_answer(answered):
    printed, out, rows = answered
    loaded = load_model(out)
    fitted = clone(loaded).fit(rows[["=speed (1/s)", "lambda"]], rows["flow"])
    assert loaded.summary() in printed
    assert fitted.summary().replace(", counting from 0: 19.", ": 22.") == loaded.summary()
    for name in ("constants_", "alternatives_"):
        pd.testing.assert_frame_equal(getattr(fitted, name), getattr(loaded, name), check_exact=True)
    assert (fitted.formula_, list(fitted.outliers_)) == (loaded.formula_, list(loaded.outliers_))
    np.testing.assert_array_equal(fitted.predict_interval(rows), loaded.predict_interval(rows))


def test_an_alternative_can_be_chosen(answered):
    model, rows = load_model(answered[1]), answered[2]
    offered, other = model.alternatives_, pickle.loads(pickle.dumps(model.choose(1)))
    assert 2 <= len(offered) <= 6 and offered["probability"].sum() == pytest.approx(1)
    assert (model.formula_, other.formula_) == tuple(offered["formula"][:2])
    assert other.display_ in other.summary() and "You chose" in other.summary()
    assert np.mean(other.predict_interval(rows), axis=0) == pytest.approx(other.predict(rows))
    with pytest.raises(InputError, match="no alternative 9"):
        model.choose(9)


@pytest.mark.parametrize("number", [0, 1])
def test_predict_adds_intervals_and_flags_extrapolation(answered, tmp_path, number):
    new, out = tmp_path / "new.csv", tmp_path / "predicted.csv"
    new.write_text("note,lambda,=speed (1/s)\n=1+1,2,3\nfar,2,9\nblank,2,\n")
    assert main(["predict", str(answered[1]), str(new), "--out", str(out), "--choose", str(number)]) == 0
    written, model, rows = pd.read_csv(out), load_model(answered[1]).choose(number), read_table(new)[:2]
    assert list(written) == ["note", "lambda", "'=speed (1/s)", "predicted", "low", "high", "extrapolated"]
    np.testing.assert_allclose(
        written[["predicted", "low", "high"]][:2].T, [model.predict(rows), *model.predict_interval(rows)]
    )
    assert written["extrapolated"][:2].tolist() == model.extrapolates(rows).tolist() == [False, True]
    assert written["note"][0] == "'=1+1" and np.isnan(written["predicted"][2])


@pytest.mark.parametrize(
    ("content", "words", "message"),
    [
        ("lambda\n1\n", [], "there is no column '=speed (1/s)'"),
        ("lambda,=speed (1/s)\n1,2\n", ["--level", "95"], "between 0 and 1"),
        ("lambda,=speed (1/s)\n1,2\n", ["--choose", "7"], "no alternative 7"),
        ("lambda,=speed (1/s)\n1,2\n", ["--out", "new.csv"], "would overwrite"),
    ],
)
def test_predict_refuses_with_the_cause(answered, tmp_path, monkeypatch, capsys, content, words, message):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "new.csv").write_text(content)
    assert main(["predict", str(answered[1]), "new.csv", *words]) == 2
    assert message in capsys.readouterr().err


def test_the_exported_function_is_the_model(answered, capsys):
    assert main(["export", str(answered[1]), "--to", "python"]) == 0
    exec(capsys.readouterr().out, names := {})
    rows = answered[2]
    np.testing.assert_allclose(
        names["predict"](rows["=speed (1/s)"], rows["lambda"]), load_model(answered[1]).predict(rows)
    )


def test_the_page_opens_with_the_answer(answered):
    page = (answered[1] / "report.html").read_text()
    answer = page[page.index('<h2 id="answer">') : page.index('<h2 id="results">')]
    for expected in ("<math", "beats a linear fit", "set aside", "The effect of lambda", "Residuals", "Alternatives"):
        assert expected in answer
    assert "could not be drawn" not in page


def test_held_out_rows_give_the_error_and_then_the_constants(tmp_path):
    rows = table_in(tmp_path)
    model = searched(tmp_path, "data.held_out=0.3")
    batch = load_results(tmp_path / "out")
    (row,), shape = batch.runs.itertuples(), rows["speed"] ** 2 / rows["head"]
    assert model.formula_ == row.final_formula != row.formula
    assert model.constants_["value"][0] == pytest.approx(shape @ rows["flow"] / (shape @ shape), 1e-9)
    held_out = batch.sample(row.run_id).held_out
    errors = evaluate(row.formula, dict(zip(held_out.names, held_out.inputs.T, strict=True))) - held_out.target
    assert np.sqrt(np.mean(errors**2)) == pytest.approx(row.held_out_rmse)
    assert re.search(rf"Held-out, 18 rows +{row.held_out_rmse:.4g}", model.summary())


def test_a_test_file_changes_only_the_reported_error(tmp_path):
    table_in(tmp_path)
    alone = searched(tmp_path, "data.held_out=0")
    table_in(tmp_path, 25, noise=3, name="test.csv", seed=1)[["flow", "head", "speed"]].to_csv(tmp_path / "test.csv")
    tested = searched(tmp_path, f"data.test_path={tmp_path / 'test.csv'}")
    assert tested.formula_ == alone.formula_
    assert "No rows were held out" in alone.summary()
    assert float(re.search(r"formula +Held-out, 25 rows +(\S+)", tested.summary())[1]) > 2


def test_known_errors_are_named_written_and_used(tmp_path):
    rows = table_in(tmp_path, noise=0)
    rows["error"] = np.tile([0.01, 0.7], 30)
    rows["flow"] += np.random.default_rng(1).normal(0, rows["error"])
    rows.to_csv(tmp_path / "pump.csv", index=False)
    done = run([*PUMP, "data.sigma=error"], tmp_path)
    assert re.search(r"^error +- +standard deviations +0.01 +0.7$", done.stdout, re.M)
    assert "Weighted errors" in done.stdout
    assert main(["predict", str(tmp_path / "out"), str(tmp_path / "pump.csv"), "-o", str(tmp_path / "p.csv")]) == 0
    for written in map(pd.read_csv, (tmp_path / "out/predictions.csv", tmp_path / "p.csv")):
        assert written["error"].tolist() == rows["error"].tolist()
        np.testing.assert_allclose(written["high"] - written["predicted"], 1.96 * rows["error"], 0.3)


def test_files_are_written_before_anything_is_printed(tmp_path):
    table_in(tmp_path)
    searched(tmp_path)
    (tmp_path / "out/predictions.csv").write_text("of flow")
    with subprocess.Popen(
        [*PROGRAM, *PUMP[:1], *PUMP[2:], "data.target=head"], cwd=tmp_path, stdout=subprocess.PIPE
    ) as process:
        process.stdout.close()
    assert list(pd.read_csv(tmp_path / "out/predictions.csv"))[:4] == ["row", "speed", "flow", "head"]
    assert "<var>head</var>" in (tmp_path / "out/report.html").read_text().partition('id="results"')[0]
    assert load_model(tmp_path / "out").variables_ == ("speed", "flow")


def test_ctrl_c_prints_and_keeps_the_best_so_far(tmp_path):
    table_in(tmp_path)
    words = [
        f"data.path={tmp_path / 'pump.csv'}",
        "data.target=flow",
        "frontier.patience=1000000000",
        "budget.seconds=200",
    ]
    with started([*PROGRAM, *words, "cluster.cpus=1", f"out={tmp_path / 'out'}"]) as process:
        assert "flow = " in next(line for line in process.stderr if "Best so far" in line)
        os.killpg(process.pid, signal.SIGINT)
        printed, said = process.communicate(timeout=60)
    assert process.returncode == 130 and "To resume" in said
    model = load_model(tmp_path / "out")
    assert "The best formula so far" in printed and model.summary() in printed
    assert model.stop_reason_ == "interrupted"
    assert Ledger(planned(*words), tmp_path / "out", print_nothing, print_nothing).missing == [(0, 0)]


def test_a_folder_without_a_table_has_no_model(tmp_path):
    stored(tmp_path, planned("+suite=thesis", "problems=[4.9]", "runs=1", *SMALL))
    with pytest.raises(InputError, match="no search on a table"):
        load_model(tmp_path)


def chosen_run(**columns):
    unknown = dict.fromkeys(["correct", "criterion", "dead_zone_fitness"])
    return best_of_cells(pd.DataFrame({"size": 5, "repeat": 0, "held_out_rmse": [9, 1], **unknown, **columns})).index[0]


@pytest.mark.parametrize("cells", ["aa", "ab"])
@pytest.mark.parametrize(("lengths", "chosen"), [([10, 11], 0), ([11, 10], 1), ([None, None], 1), ([10, None], 0)])
def test_the_least_description_length_chooses_the_run_and_held_out_rows_do_not(cells, lengths, chosen):
    assert chosen_run(cell_id=list(cells), description_length=lengths, r2=[0.9, 0.99]) == chosen


def test_a_sweep_over_the_table_answers_each_point(tmp_path):
    x = np.linspace(1, 5, 40)
    pd.DataFrame({"x": x, "area, m": 3 * x**2, "cost": 7 / x}).to_csv(tmp_path / "t.csv", index=False)
    words = [
        "-m",
        "data.path=t.csv",
        "data.target=choice('area, m',cost)",
        "data.inputs=x",
        "data.split_seed=range(0,2)",
    ]
    done = subprocess.run(
        [sys.executable, "-m", "hgsfi_dist", *words, "cluster.cpus=1", "out=out"],
        cwd=tmp_path,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    assert "Recovered" not in done.stdout and "was not written" not in done.stderr
    runs = pd.read_parquet(tmp_path / "out/runs")
    assert dict(zip(runs["problem"], runs["formula"], strict=True)) == {
        f"t target={target} split_seed={seed}": formula
        for target, formula in (("area, m", "3*x**2"), ("cost", "7/x"))
        for seed in (0, 1)
    }
    written = [pd.read_csv(tmp_path / path) for path in re.findall(r"^Predictions: (.*)", done.stdout, re.M)]
    assert len({(rows.columns[2], len(rows)) for rows in written}) == 2 and len(written) == 4
    assert load_model(tmp_path / "out", "t target=cost split_seed=1").formula_ == "7/x"
    with pytest.raises(InputError, match="name one with problem="):
        load_model(tmp_path / "out")
