"""The Python blocks of each page run in order, in a folder that holds the files they speak of.

A block that opens with `# name.py` is saved under that name instead.
"""

import re
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

ROOT = Path(__file__).parents[1]
SWEEP = "-m +suite=koza_table3 problems=[4.3,4.5] lm.enabled=true runs=3 ga.population=50 ga.generations=5"
AXES = "ga.mutation_rate=0.01,0.1 ga.crossover_rate=0.8,0.9"


def blocks(page):
    return re.findall(r"^```python\n(.*?)^```", page.read_text(encoding="utf-8"), re.DOTALL | re.MULTILINE)


def hgsfi(line):
    done = subprocess.run([sys.executable, "-m", "hgsfi_dist", *line.split()], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


@pytest.fixture(scope="module")
def sweep(tmp_path_factory):
    folder = tmp_path_factory.mktemp("examples") / "sweep"
    hgsfi(f"{SWEEP} {AXES} out={folder}")
    return folder


@pytest.fixture(autouse=True)
def scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    speed, head = np.random.default_rng(0).uniform(1, 5, (2, 40))
    pump = pd.DataFrame({"flow": 3 * speed / np.sqrt(head), "speed": speed, "head": head})
    pump.to_csv("pump.csv", index=False)


@pytest.mark.parametrize(
    "page", list(filter(blocks, [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))])), ids=lambda page: page.name
)
def test_the_examples_run(page, request):
    names = {}
    for block in blocks(page):
        for folder in re.findall(r"(?<!out=\")results/[\w-]+", block):
            shutil.copytree(
                request.getfixturevalue("pump_answer" if "load_model(" in block else "sweep"),
                folder,
                dirs_exist_ok=True,
            )
        if saved := re.match(r"# (\w+\.py)\n", block):
            Path(saved[1]).write_text(block, encoding="utf-8")
        else:
            exec(compile(block, page.name, "exec"), names)


def test_the_documented_method_runs_in_a_sweep():
    Path("power_laws.py").write_text(blocks(ROOT / "docs/methods.md")[0], encoding="utf-8")
    hgsfi("-m data.path=pump.csv data.target=speed method=power_laws powers.draws=10,100 runs=1 out=batch")
    runs = pd.read_parquet("batch/runs")
    assert sorted(zip(runs["method"], runs["draws"], runs["evaluations"], strict=True)) == [
        ("power_laws", 10, 10),
        ("power_laws", 100, 100),
    ]
