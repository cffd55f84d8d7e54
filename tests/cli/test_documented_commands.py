"""Every command shown in the README and the manual.

Starting Ray for each batch takes minutes, so batches are dry runs, which check every key, value and file.
test_command.py takes the same kinds of batch through Ray. Fits, predictions, replays and reports are really run.
"""

import re
import shlex
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from hgsfi_dist import report
from hgsfi_dist.cli.main import main

ROOT = Path(__file__).parents[2]
PROGRAM = r"(?:\S*python -m hgsfi_dist|\S*hgsfi)"
COMMAND = re.compile(rf"^(?:\$ )?(?:\w+=\S+ )*(?:uv run (?:--\S+ )*)?{PROGRAM}(\.report)?(?: (.*))?$", re.M)
SAVED_FILE = re.compile(r"as `([\w.]+)`[^`]*```\w+\n(.*?)```", re.DOTALL)


def commands_of(page):
    blocks = re.findall(r"```(?:sh|bash|console)\n(.*?)```", page.read_text(encoding="utf-8"), re.DOTALL)
    return COMMAND.findall("\n".join(blocks).replace("\\\n", " "))


EXAMPLES = [
    pytest.param(page, bool(report), line, id=f"{page.stem}:{report} {line}")
    for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
    for report, line in commands_of(page)
]


@pytest.fixture
def readers_folder(page, tmp_path, monkeypatch):
    """A folder with the table that the manual speaks of, and the files that this page says to save."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    speed, head = np.random.default_rng(0).uniform((900, 5), (3000, 40), (60, 2)).T
    flow = 0.02 * speed**1.1 - 0.8 * head + np.random.default_rng(1).normal(0, 0.1, 60)
    pd.DataFrame({"speed": speed, "head": head, "flow": flow}).to_csv("pump.csv", index=False)
    for name, content in SAVED_FILE.findall(page.read_text(encoding="utf-8")):
        Path(name).write_text(content, encoding="utf-8")


def with_a_stored_batch(words, stored):
    """The words, with a real batch behind each folder that they read, and a real run_id for RUN_ID."""
    for word in words:
        if word.startswith(("results/", "FOLDER")):
            shutil.copytree(stored, word, dirs_exist_ok=True)
    run_id = pd.read_parquet(stored / "runs").run_id[0]
    return [run_id if word == "RUN_ID" else word for word in words]


def test_the_examples_are_found():
    assert len(commands_of(ROOT / "docs/papers.md")) >= 10


@pytest.mark.usefixtures("readers_folder")
@pytest.mark.parametrize(("page", "is_report", "line"), EXAMPLES)
def test_a_documented_command_works(is_report, line, request):
    words = shlex.split(line, comments=True)
    if is_report or words[:1] in (["replay"], ["report"], ["status"]):
        words = with_a_stored_batch(words, request.getfixturevalue("first_job")[1])
    elif words[:1] in (["predict"], ["export"]):
        shutil.copytree(request.getfixturevalue("pump_answer"), words[1])
        shutil.copy("pump.csv", "new.csv")
    elif words and words[0] != "fit":
        if words[0].startswith("continue_from="):
            shutil.copytree(request.getfixturevalue("pump_answer"), words[0].partition("=")[2])
            shutil.copy("pump.csv", "more.csv")
        words.append("--dry-run")
    assert (report.main if is_report else main)(words) == 0
