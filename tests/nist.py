"""NIST's Statistical Reference Datasets for nonlinear regression, read from the files as published."""

import re
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

FOLDER = Path(__file__).parents[2] / "shared/data/nist"


class NistProblem(NamedTuple):
    name: str
    formula: str
    frame: pd.DataFrame
    starts: tuple[dict[str, float], dict[str, float]]
    constants: dict[str, float]
    errors: dict[str, float]
    squared: float


def load_problems():
    return [_read(path) for path in sorted(FOLDER.glob("*.dat"))]


def _read(path):
    text = path.read_text()
    response, formula = re.search(r"^\s*(y|log\[y\])\s*=(.*?)\+\s*e\s*$", text, re.S | re.M).groups()
    names, *columns = zip(*re.findall(r"^\s*(b\d) =" + r"\s+(\S+)" * 4, text, re.M), strict=True)
    first, second, constants, errors = (dict(zip(names, map(float, column), strict=True)) for column in columns)
    header, *rows = text.rpartition("Data:")[2].strip().splitlines()
    frame = pd.DataFrame(np.loadtxt(rows), columns=header.split())
    if response != "y":
        frame["y"] = np.log(frame["y"])
    formula = " ".join(formula.translate(str.maketrans("[]", "()")).split())
    squared = float(re.search(r"Residual Sum of Squares:\s*(\S+)", text)[1])
    return NistProblem(path.stem, formula, frame, (first, second), constants, errors, squared)


def digits(found, certified):
    """Correct significant digits of the worst value."""
    worst = np.max([abs(found[name] / value - 1) for name, value in certified.items()])
    return float(-np.log10(max(worst, 1e-11)))


def reaches(squared, problem):
    """Whether a sum of squares is the certified one. Lanczos1's is the rounding of its 13-digit data."""
    return squared <= problem.squared * (1 + 1e-6) + 1e-24 * (problem.frame["y"] ** 2).sum()
