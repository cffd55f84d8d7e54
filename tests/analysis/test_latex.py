"""Formulas in the report and its export: still the model, and fit for pdfLaTeX."""

import re
import shutil
import subprocess

import lets_plot as lp
import numpy as np
import pandas as pd
import pytest

from hgsfi_dist import Report, load_model
from hgsfi_dist.analysis.figures.figure import Figure, FigureError
from hgsfi_dist.expression.export import to_latex
from hgsfi_dist.expression.primitives import PRIMITIVES
from hgsfi_dist.expression.tree import Expr, flatten, variable
from tests.analysis.support import planned, stored

NAMES = ["Δt (µs)", "Débit_x² [m³/h] & 5% #1", "λ", "T °C", "a^b~{$}\\<|>", "logP"]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """A parabola in Unix time, beside columns with awkward names."""
    folder, random = tmp_path_factory.mktemp("latex"), np.random.default_rng(0)
    frame = pd.DataFrame(random.uniform(1, 2, (60, len(NAMES))), columns=NAMES)
    frame["t"] = 1712345000 + 10.0 * np.arange(60)
    frame["σ_y"] = 12 + 2e-4 * (frame["t"] - 1712345253) ** 2 + frame[NAMES[0]] + random.normal(0, 0.01, 60)
    frame.to_csv(folder / "t.csv", index=False)
    start = "start_formulas=[12 + 2e-4*(t - 1712345253)**2 + Δt_μs]"
    stored(folder / "out", planned(f"data.path={folder / 't.csv'}", "data.target=σ_y", "budget.evaluations=500", start))
    return folder


def test_a_constant_far_from_zero_keeps_its_digits_everywhere(folder):
    report = Report(folder / "out")
    report.write_html(folder / "report.html")
    typeset = re.findall("<math.*?</math>", (folder / "report.html").read_text())
    texts = [load_model(folder / "out").latex(), report.tables["formulas"].to_latex(), typeset[0]]
    assert all(re.search(r"1712345\d{3}", text) for text in texts)
    assert not any("1.71235" in text for text in typeset)
    assert "{*}" not in texts[1]


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex, with booktabs")
def test_the_latex_compiles(folder):
    tables = Report(folder / "out").export(folder, ["tex"])
    formulas = [load_model(folder / "out").latex(), *(to_latex(flatten(variable(0)), [name]) for name in NAMES)]
    for op, primitive in PRIMITIVES.items():
        inner = Expr(op, (variable(0),) * primitive.arity)
        formulas.append(to_latex(flatten(Expr(op, (inner,) * primitive.arity)), ["x1"]))
    body = [*(rf"\[{formula}\]" for formula in formulas), *(rf"\input{{{table.name}}}\clearpage" for table in tables)]
    lines = [r"\documentclass{article}\usepackage{booktabs}\begin{document}", *body, r"\end{document}"]
    (folder / "paper.tex").write_text("\n".join(lines), encoding="utf-8")
    command = ["pdflatex", "-halt-on-error", "-interaction=nonstopmode", "-draftmode", "paper.tex"]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, errors="replace")
    assert done.returncode == 0, done.stdout[-1500:]
    assert "invalid in math mode" not in done.stdout and len(tables) >= 4


def test_a_figure_that_fails_says_so():
    grid = {"x": [0, 1, 0, 1], "y": [0, 0, 1, 1], "z": [1, 2, np.nan, 4]}
    figure = Figure("holes", "", lambda: lp.geom_contourf(lp.aes("x", "y", z="z"), data=grid))
    with pytest.raises(FigureError, match="holes"):
        figure.to_svg()
