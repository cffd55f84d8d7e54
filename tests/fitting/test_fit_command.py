import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

from hgsfi_dist import InputError, fit_formula
from hgsfi_dist.cli.main import main

LABELS = ["=1+1", "<script>alert(1)</script>", "c"]
X = np.tile(np.linspace(0.2, 6, 12), 3)
Y = np.repeat([2, 5, 9], 12) * np.exp(-0.6 * X) + 0.05 * np.random.default_rng(0).normal(size=36)
FRAME = pd.DataFrame({"who": np.repeat(LABELS, 12), "x": X, "y": Y, "error": 0.05})
FORMULAS = ["a/(1 + k*x)", "a*exp(-k*x)"]


def words_for(path):
    return ["fit", *FORMULAS, f"data.path={path}", "data.target=y", "data.group=who", "per_group=a"]


def test_the_command_reports_what_python_does(tmp_path):
    path, out = tmp_path / "decay.csv", tmp_path / "new/folder"
    path.write_text(FRAME.to_csv(index=False) + "# checked\n")
    words = [*words_for(path), "data.sigma=error", "bounds.k=:0.59", f"out={out}"]
    done = subprocess.run([sys.executable, "-m", "hgsfi_dist", *words], capture_output=True, text=True, check=True)
    comparison = fit_formula(
        FORMULAS, FRAME, "y", group="who", per_group="a", sigma="error", bounds={"k": (None, 0.59)}
    )
    assert comparison.best.at_bounds == ("k",) and comparison.best.formula == "a*exp(-0.59*x)"
    assert comparison.summary() in done.stdout and "Skipped 1 comment row" in done.stdout
    assert (out / "summary.txt").read_text() == comparison.summary() + "\n"

    residuals = pd.read_csv(out / "residuals.csv")
    assert residuals["row"].tolist() == list(range(2, 38)) and residuals["group"][0] == "'=1+1"
    np.testing.assert_allclose(residuals["standardised"], (Y - comparison.best.predict(FRAME)) / 0.05, atol=1e-6)
    np.testing.assert_allclose(pd.read_csv(out / "constants.csv")["value"], list(comparison.best.constants.values()))
    page = (out / "report.html").read_text()
    assert page.count("<svg") >= 4 and "<script" not in page and "Exception" not in page


@pytest.mark.parametrize("suffix", [".csv", ".parquet", ".xlsx"])
def test_a_blank_label_is_named_or_dropped(tmp_path, capsys, suffix):
    path, frame = tmp_path / f"decay{suffix}", FRAME.assign(who=[1] * 12 + [2] * 12 + [3] * 11 + [None])
    getattr(frame, {".csv": "to_csv", ".parquet": "to_parquet", ".xlsx": "to_excel"}[suffix])(path, index=False)
    assert main(words_for(path)) == 2
    assert "column 'who': the cell is blank" in capsys.readouterr().err
    assert main([*words_for(path), "data.drop_blanks=true"]) == 0
    assert "Degrees of freedom: 31" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("word", "message"),
    [("bounds.k=3", "must be LOW:HIGH"), ("bounds.q=0:", "'q' is not in"), ("data.group=whom", "did you mean 'who'")],
)
def test_bad_words_are_refused(tmp_path, capsys, word, message):
    FRAME.to_csv(tmp_path / "decay.csv", index=False)
    assert main([*words_for(tmp_path / "decay.csv"), word]) == 2
    assert message in capsys.readouterr().err


def test_out_replaces_an_earlier_fit_and_nothing_else(tmp_path):
    fit_formula(FORMULAS, FRAME, "y", out=tmp_path)
    fit_formula("a*x + b*error", FRAME.assign(error=X**2), "y", loss="auto", out=tmp_path)
    assert not (tmp_path / "comparison.csv").exists() and "b*error" in (tmp_path / "report.html").read_text()
    (tmp_path / "report.html").write_text("mine")
    with pytest.raises(InputError, match="that no fit wrote"):
        fit_formula("a*x", FRAME, "y", out=tmp_path)
    with pytest.raises(InputError, match="as a folder"):
        fit_formula("a*x", FRAME, "y", out=tmp_path / "report.html")
