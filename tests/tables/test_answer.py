"""What is printed and written after a search on a user's table."""

import re
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

from hgsfi_dist.analysis.statistics.held_out import fit_linear, verdict
from hgsfi_dist.analysis.statistics.results import best_of_cells
from hgsfi_dist.data.dataset import Dataset
from tests.naive import evaluate


def test_the_command_answers_in_the_users_terms(tmp_path):
    random = np.random.default_rng(0)
    speed, head = random.uniform(1, 5, (2, 60))
    frame = pd.DataFrame({"site": "Bern", "=speed (1/s)": speed, "lambda": head, "flow": 3 * speed**2 / head})
    frame.loc[7, "lambda"] = None
    frame.to_csv(tmp_path / "pump.csv", sep=";", decimal=",")
    words = "data.path=pump.csv data.target=flow data.drop_blanks=true method=hgsfi ga.generations=5 out=out"
    done = subprocess.run(
        [sys.executable, "-m", "hgsfi_dist", *words.split()], cwd=tmp_path, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    for expected in ("Dropped 1 row with blanks: 9.", "Left out: 'site'", "=speed (1/s)", "Held-out, 11 rows"):
        assert expected in done.stdout
    assert re.search(r"^  =.*C2", done.stdout, re.M)

    written, kept = pd.read_csv(tmp_path / "out/predictions.csv"), frame.dropna()
    assert list(written) == ["row", "'=speed (1/s)", "lambda", "flow", "predicted", "residual", "held_out"]
    assert written["row"].tolist() == (kept.index + 2).tolist()
    formula = re.search(r"^  flow = (.*)", done.stdout, re.M)[1]
    columns = {"speed_1_s": kept["=speed (1/s)"].to_numpy(), "lambda_": kept["lambda"].to_numpy()}
    np.testing.assert_allclose(written["predicted"], evaluate(formula, columns), rtol=1e-9)
    stored = pd.read_parquet(tmp_path / "out/runs").set_index("formula")["held_out_rmse"][[formula]].iloc[0]
    assert np.sqrt((written["residual"][written["held_out"]] ** 2).mean()) == pytest.approx(stored, abs=1e-9)


def chosen_run(**columns):
    unknown = dict.fromkeys(["correct", "criterion", "dead_zone_fitness"])
    runs = pd.DataFrame({"points": 100, "ss_uncorrected": 1e4, "held_out_rmse": [9, 1], **unknown, **columns})
    return best_of_cells(runs).index[0]


def test_held_out_rows_do_not_choose_the_run():
    assert chosen_run(cell_id="a", fitness=[2, 1], size=5, ss_residual=1.0) == 0


@pytest.mark.parametrize(("squared", "chosen"), [([1, 0.95], 0), ([1, 0.1], 1), ([1e-25, 0], 0)])
def test_between_methods_more_terms_must_earn_their_place(squared, chosen):
    assert chosen_run(cell_id=["a", "b"], fitness=[-50, 1], size=[5, 15], ss_residual=squared) == chosen


def test_the_linear_fit_is_weighted_least_squares_at_any_scale():
    random = np.random.default_rng(1)
    x, y, weights = random.uniform(1, 2, (3, 30))
    inputs = np.column_stack([1e-20 * x, np.full(30, 7.0)])
    expected = np.polyval(np.polyfit(x, y, 1, w=np.sqrt(weights)), x)
    np.testing.assert_allclose(fit_linear(Dataset(("x", "c"), inputs, y, weights)).predict(inputs), expected)


@pytest.mark.parametrize(
    ("formula_errors", "linear_errors", "words"),
    [
        ([0.1] * 6, [1, 1.2, 0.9, 1, 1.1, 0.8], "beats a linear fit"),
        ([0] * 6, [1, 1.2, 0.9, 1, 1.1, 0.8], "exact to rounding"),
        ([0.99] * 6, [1] * 6, "no better than a linear fit"),
        ([0] * 6, [1e-14] * 6, "no better than a linear fit"),
        ([0.5] * 6, [3, 0, 0, 0.2, 0.1, 1], "too few to tell"),
        ([50] * 6, [100] * 6, "no better than the mean"),
        ([np.nan] + [0] * 5, [1] * 6, "not finite on 1 row"),
    ],
)
def test_the_verdict_claims_only_what_the_rows_show(formula_errors, linear_errors, words):
    y = np.arange(6.0) * 10
    assert words in verdict(y + formula_errors, y + linear_errors, Dataset(("x",), y[:, None], y))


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
        [sys.executable, "-m", "hgsfi_dist", *words, "runs=1", "out=out"], cwd=tmp_path, capture_output=True, text=True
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
    assert len({(rows.columns[2], tuple(rows["held_out"])) for rows in written}) == 4
