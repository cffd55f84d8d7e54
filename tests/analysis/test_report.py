"""The page, the exports and the command, on real runs."""

import html
import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest

from hgsfi_dist.analysis.page import rendering
from hgsfi_dist.analysis.page.notebook import Report
from hgsfi_dist.report import main
from tests.analysis.support import FAIL, SMALL, dictated, planned, real_run, stored

ROOT = Path(__file__).parents[2]
COLUMNS = ['<a href="x">a</a> \\(b^2\\)', "</svg><script>b()</script>"]
SWEEP = ("+suite=thesis", "problems=[4.3,4.6]", "runs=4", "ga.mutation_rate=0.01,0.1", "ga.crossover_rate=0.8,0.9")


@pytest.fixture(scope="module")
def sweep(tmp_path_factory):
    plan = planned(*SWEEP, *SMALL, "lm.enabled=true")

    def outcome(cell, run):
        return FAIL if (cell, run) == (plan.cells[0], 3) else real_run(cell, run)

    return stored(tmp_path_factory.mktemp("sweep"), plan, outcome)


@pytest.fixture(scope="module")
def own(tmp_path_factory):
    folder = tmp_path_factory.mktemp("own")
    a, b = np.random.default_rng(0).uniform(1, 5, (2, 400))
    pd.DataFrame({COLUMNS[0]: a * 1e-20, COLUMNS[1]: b, "y": 1e25 * a * b}).to_csv(folder / "=<i>.csv", index=False)
    words = (f"data.path={folder}/=<i>.csv", "data.target=y", "method=hgsfi", "runs=2", "ga.elitism=true,false")
    return stored(folder / "out", planned(*words, *SMALL))


def texts(figure):
    return ["".join(text.itertext()) for text in ElementTree.fromstring(figure.to_svg()).findall(".//{*}text")]


def test_the_page_shows_a_sweep_and_its_failures_quietly(sweep, tmp_path, capfd):
    rendering.write_report(sweep.results, tmp_path / "report.html")
    text = (tmp_path / "report.html").read_text()
    assert capfd.readouterr() == ("", "")
    assert text.count("<svg") == len(Report(sweep).figures)
    for part in ("<math", "Koza's effort", "ZeroDivisionError: &lt;b&gt;asked", "hgsfi +suite=thesis", "not resolved"):
        assert part in text.replace("&#39;", "'")
    assert not re.search(r"<script|\bsrc=|href=\"(?!#|data:)|url\((?!#)", text)


def test_a_heat_map_holds_the_rates_of_its_points(sweep):
    runs = sweep.runs.assign(percent=100 * sweep.runs["success"].astype(float))
    rates = runs.groupby(["mutation_rate", "crossover_rate"], sort=False)["percent"].mean()
    shown = texts(Report(sweep).figures["sweep-success"])
    assert shown[:4] == [f"{rate:.3g}" for rate in rates]
    assert {"mutation_rate", "crossover_rate", "0.01", "0.9"} <= set(shown)


def test_a_success_curve_ends_at_the_rate_with_failed_runs_counted(tmp_path):
    outcomes = [dictated(True, 3), dictated(True, 7), dictated(False, 51), FAIL]
    batch = stored(tmp_path, planned("+suite=thesis", "problems=[4.9]", "runs=4"), lambda _, run: outcomes[run])
    (layer,) = Report(batch).figures["4.9-success-by-generation-hgsfi"].plot.as_dict()["layers"]
    assert layer["data"][["x", "y"]].to_numpy().tolist() == [[0, 0], [3, 25], [7, 50], [51, 50]]


def test_names_stay_text_in_figures_and_file_names(own, tmp_path, capfd):
    report = Report(own.path)
    assert set(COLUMNS) <= set(texts(report.figures["i-surface-hgsfi"]))
    written = report.export(tmp_path / "out", ["svg", "csv"])
    assert sorted(written) == sorted((tmp_path / "out").iterdir())
    assert "\n'=<i>," in (tmp_path / "out" / "results.csv").read_text()
    assert capfd.readouterr() == ("", "")


def test_residuals_include_the_largest_of_many_rows(own):
    report = Report(own)
    points = report.figures["i-residuals-hgsfi"].plot.as_dict()["layers"][1]["data"]
    best = next(iter(report.results.best_runs.values()))
    assert len(points) < best.points
    assert points["error"].abs().max() == pytest.approx(best.largest_error)


def test_a_pdf_is_a_vector_drawing(own, tmp_path):
    Report(own).figures["i-surface-hgsfi"].save(tmp_path / "surface.pdf")
    content = (tmp_path / "surface.pdf").read_bytes()
    assert content.startswith(b"%PDF")
    assert b"/Font" in content
    assert b"/Subtype /Image" not in content


def test_the_page_stops_growing_at_its_limits(sweep, tmp_path, monkeypatch):
    monkeypatch.setattr(rendering, "FIGURE_BYTES", 30_000)
    monkeypatch.setattr(rendering, "PROBLEM_BYTES", 30_000)
    rendering.write_report(sweep.results, tmp_path / "report.html")
    text = (tmp_path / "report.html").read_text()
    assert sum(map(len, re.findall("<svg.*</svg>", text))) <= 30_000
    assert text.count("<section>") == 1
    assert "To keep this file small" in text


def test_the_summary_report_of_a_run_has_the_thesis_totals(sweep, capsys):
    run = sweep.runs[sweep.runs["problem"] == "4.6"].iloc[0]
    assert main([str(sweep.path), "--run", run["run_id"]]) == 0
    text = capsys.readouterr().out
    assert f"y = {run['formula']}\n" in text
    # As in Figure 19.
    assert re.search(r"Uncorrected Total +100 +3.84288e\+02\nCorrected Total +99 +3.20693e\+02", text)
    assert re.search(r"Sum of absolute Yi: +7.97468e\+01", text)
    generations = text.split("Rsquared\n")[1].splitlines()
    assert len(generations) == run["generations"]
    assert generations[0].split()[:2] == ["0", "30"]


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["--run", "0"], "8 runs have that index"),
        (["--run", "nothing"], "no run has"),
        (["--problem", "4.66"], "did you mean '4.6'"),
        (["--export", "x", "--formats", "png"], "unknown format 'png'"),
        (["elsewhere"], "elsewhere is not the folder of a batch"),
        (["--out", "absent/report.html"], "No such file"),
        (["--out", "notes.txt"], "is not a report"),
    ],
)
def test_bad_input_gets_one_line(sweep, tmp_path, monkeypatch, capsys, words, message):
    monkeypatch.chdir(tmp_path)
    Path("notes.txt").write_text("mine")
    assert main([str(sweep.path), *words]) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert message in line
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]


def test_the_documented_python_runs(sweep, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copytree(sweep.path, "results/sweep")
    for example in re.findall(r"```python\n(.*?)```", (ROOT / "docs/analysis.md").read_text(), re.DOTALL):
        exec(example, {})
    assert sorted(path.name for path in tmp_path.glob("*.*")) == ["heat.pdf", "totals.tex"]


# It loads the page at a phone's width and a desktop's, and writes what it finds into its own body.
PROBE = """<body><script>
const found = [];
for (const width of [375, 1280]) {
  const frame = Object.assign(document.createElement("iframe"), {width, height: 800, srcdoc: %s});
  frame.onload = () => {
    const page = frame.contentDocument, all = selector => [...page.querySelectorAll(selector)];
    found.push({
      overflow: page.documentElement.scrollWidth - page.documentElement.clientWidth,
      narrowest: Math.min(...all("figure svg").map(svg => svg.getBoundingClientRect().width)),
      lowest: Math.min(...all("math").map(math => math.getBoundingClientRect().height)),
      foreign: all("script, i, b, svg a").length,
      brokenLinks: all("a").filter(a => !page.getElementById(a.getAttribute("href").slice(1))).length,
      text: page.body.innerText,
    });
    if (found.length == 2) document.body.textContent = JSON.stringify(found);
  };
  document.body.append(frame);
}
</script>"""


def test_the_command_writes_a_page_that_reads_in_a_browser(sweep, own, tmp_path):
    browser = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
    if not browser:
        pytest.skip("needs Chromium on the PATH")
    command = [sys.executable, "-m", "hgsfi_dist.report", sweep.path, own.path]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True)
    assert done.stdout.endswith("Report: report.html\n")
    assert done.stderr == ""
    probe = tmp_path / "probe.html"
    probe.write_text(PROBE % json.dumps((tmp_path / "report.html").read_text()).replace("<", r"\u003c"))
    flags = ["headless", "disable-gpu", "disable-quic", "no-first-run", "disable-background-networking", "disable-sync"]
    flags += ["disable-component-update", f"user-data-dir={tmp_path / 'profile'}", "dump-dom"]
    flags += ["no-sandbox"] if hasattr(os, "geteuid") and os.geteuid() == 0 else []
    command = [browser, *(f"--{flag}" for flag in flags), probe.as_uri()]
    dom = subprocess.run(command, capture_output=True, text=True, check=True, timeout=120).stdout
    narrow, wide = json.loads(html.unescape(re.search("<body>(.*)</body>", dom, re.DOTALL)[1]))
    for view in (narrow, wide):
        assert (view["overflow"], view["foreign"], view["brokenLinks"]) == (0, 0, 0)
        assert view["narrowest"] > 300
        assert view["lowest"] > 5
        assert all(name in view["text"] for name in (*COLUMNS, "=<i>"))


@pytest.mark.parametrize(
    ("problem", "formula"),
    [
        ("thesis problems=[4.12]", "0"),
        ("thesis problems=[4.12]", "where((_1 := x) == 0, 1.7e+140, 1/_1)"),
        ("thesis problems=[4.12]", "1e300*sqrt(cos(62.83185307179586*x) - 0.999)"),
        ("thesis problems=[4.12]", " + ".join(["sin(x)"] * 40)),
        ("wind_chill", "3"),
        ("wind_chill", "1e-300*log(cos(1.2566370614359172*t))/(w - 6)"),
        ("wind_chill", "1e305*t"),
        ("wind_chill", "-log(1.1e7*(1/w**2 - 1/t**2))"),
    ],
)
def test_a_wild_formula_is_drawn_quietly(tmp_path, capfd, problem, formula):
    result = dictated(False, formula=formula, form=None, r2=None, rmse=None, ss_residual=None, fitness=None)
    batch = stored(tmp_path, planned(*f"+suite={problem} runs=1".split()), lambda cell, run: result)
    rendering.write_report(batch.results, tmp_path / "report.html")
    text = (tmp_path / "report.html").read_text()
    assert capfd.readouterr() == ("", "")
    assert all("<circle" in svg for svg in re.findall("<svg.*</svg>", text))
    assert "Residuals" in text and "could not be drawn" not in text
    assert formula in Report(batch).run_report(batch.runs["run_id"][0])
