"""What the user knows, through the real command, the stored folder and `predict`."""

import io

import numpy as np
import pandas as pd
import pytest

from hgsfi_dist import load_model
from hgsfi_dist.cli.main import main
from tests.analysis.support import planned, stored
from tests.cli.commands import run
from tests.knowledge.test_groups import HEIGHTS, decays

WORDS = [
    "data.target=conc",
    "data.group=subject",
    "units={t: h, conc: mg/L}",
    "template=A*f(t)",
    "constraints=[decreasing(t), domain(t, 0, 24)]",
    "functions=[decay(u) = exp(-u)]",
    "budget.evaluations=3000",
]


def saved(path, heights, rows, seed=0):
    frame, target = decays(heights, rows, seed)
    frame.assign(conc=target).to_csv(path, index=False)
    return frame, target


@pytest.fixture(scope="module")
def answered(tmp_path_factory):
    folder = tmp_path_factory.mktemp("knowledge")
    saved(folder / "decay.csv", HEIGHTS, 12)
    done = run(["data.path=decay.csv", *WORDS, "cluster.cpus=1", "out=out"], folder)
    assert (done.returncode, "Traceback" in done.stderr, "not written" in done.stderr) == (0, False, False), done.stderr
    return done.stdout, folder / "out"


def test_the_answer_shows_it_all_and_the_folder_keeps_it(answered):
    printed, out = answered
    for expected in "conc = A*decay(0.", "Constants by subject", "1/h", "with whole groups held out":
        assert expected in printed
    assert "Constants by subject" in (out / "report.html").read_text()
    row = pd.read_parquet(out / "runs").iloc[0]
    assert (row.template, row.held_out_r2 > 0.999) == ("A*f(t)", True)
    assert "decreasing(t)" in row.constraints
    assert load_model(out).summary() in printed
    predictions = pd.read_csv(out / "predictions.csv")
    assert max(predictions.residual.abs().max(), (predictions.conc - predictions.predicted_unseen).abs().max()) < 0.15


def test_predict_reads_the_group_and_can_fit_a_new_one(answered, tmp_path, capfd):
    frame, target = saved(tmp_path / "new.csv", {"s2": 3.5, "other": 9.0}, 10, 4)
    saved(tmp_path / "few.csv", {"other": 9.0}, 4, 8)
    words = ["predict", str(answered[1]), str(tmp_path / "new.csv")]
    assert main(words) != 0
    assert "subject 'other' was not seen" in capfd.readouterr().err
    assert main([*words, "--typical"]) == 0
    predicted = pd.read_csv(io.StringIO(capfd.readouterr().out)).predicted
    np.testing.assert_allclose(predicted, load_model(answered[1]).predict(frame, typical=True))
    assert main([*words, "--fit-groups", str(tmp_path / "few.csv")]) == 0
    np.testing.assert_allclose(pd.read_csv(io.StringIO(capfd.readouterr().out)).predicted, target, atol=0.2)


def test_a_long_table_holds_out_whole_groups_and_then_fits_them_too(tmp_path):
    heights = {f"s{number}": height for number, height in enumerate(np.linspace(2, 6, 60))}
    frame, target = saved(tmp_path / "decay.csv", heights, 10)
    batch = stored(tmp_path / "out", planned(f"data.path={tmp_path / 'decay.csv'}", *WORDS))
    assert batch.runs.held_out_r2.item() > 0.998
    assert load_model(tmp_path / "out").score(frame, target) > 0.999


def test_what_was_said_is_part_of_a_runs_identity(tmp_path):
    saved(tmp_path / "decay.csv", HEIGHTS, 4)
    plans = [planned(f"data.path={tmp_path / 'decay.csv'}", *WORDS[:count]) for count in range(1, len(WORDS))]
    assert len({plan.cells[0].run_id(0) for plan in plans}) == len(plans)
