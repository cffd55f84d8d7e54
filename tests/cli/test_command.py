"""The real command, through Ray, as a user meets it."""

import os
import shlex
import shutil
import signal
import subprocess

import numpy as np
import pandas as pd
import pytest

from hgsfi_dist.cli.main import main
from tests.cli.commands import PROGRAM, SMALL, THESIS, run

BROKEN_METHOD = """
from hgsfi_dist.methods.protocol import Method
from hgsfi_dist.settings import Settings

METHOD = Method("broken", "1", Settings, __name__)

def prepare():
    pass

def search(data, settings, seed, meter):
    raise RuntimeError("out of ideas")
"""


def test_the_main_job_prints_the_thesis_tables_and_its_folder_in_plain_lines(first_job):
    done, out = first_job
    assert all(f"Table {number}" in done.stdout for number in (4, 5, 6))
    assert "56.7" in done.stdout  # the thesis's success rate on 4.5 without LM
    assert done.stdout.endswith(f"Results: results/{out.name}\n")
    assert all(line.isprintable() for line in (done.stdout + done.stderr).split("\n"))
    assert done.stderr.endswith("8/8 runs\n")
    assert len(pd.read_parquet(out / "runs")) == 8
    assert (out / "report.html").is_file()


def test_a_stored_run_replays(first_job, capsys):
    row = pd.read_parquet(first_job[1] / "runs").iloc[-1]
    assert main(["replay", str(first_job[1]), row.run_id]) == 0
    assert row.formula in capsys.readouterr().out


def test_a_report_that_cannot_be_written_costs_no_result(first_job, tmp_path, capsys):
    out = shutil.copytree(first_job[1], tmp_path / "copy", ignore=shutil.ignore_patterns("report.html"))
    (out / "report.html").mkdir()
    assert main([*THESIS, f"out={out}"]) == 0
    said = capsys.readouterr()
    assert "Table 5" in said.out
    assert "8 already stored" in said.err
    assert "report.html was not written" in said.err


def test_odd_names_need_only_the_shells_quoting_and_a_failed_run_sets_the_status(tmp_path):
    speed, size = np.random.default_rng(0).uniform(1, 2, (2, 40))
    table = pd.DataFrame({"speed, mean": speed, "${size} [m]": size, "Débit (m³/h)": 3 * speed * size})
    table.to_csv(tmp_path / "pump [2], ${été}.csv", index=False)
    (tmp_path / "broken.py").write_text(BROKEN_METHOD)
    words = ["data.path=pump [2], ${été}.csv", "data.target=Débit (m³/h)", "out=my [results], ${é}"]
    words += ["data.inputs=[speed, mean,${size} [m]]", "-m", "method=hgsfi,broken", "runs=1", *SMALL]
    done = run(words, tmp_path)
    assert done.returncode == 1, done.stderr
    assert "1 run failed" in done.stderr
    assert all(column in done.stdout for column in table)
    (out,) = tmp_path.glob("my*")
    assert out.name == "my [results], ${é}"
    assert any(out.glob("predictions*.csv"))


@pytest.mark.skipif(os.name != "posix", reason="needs a pseudo-terminal")
def test_a_terminal_shows_a_bar_and_ctrl_c_prints_a_command_that_resumes(tmp_path):
    screen, terminal = os.openpty()
    words = [*PROGRAM, *THESIS, "runs=20000"]
    environment = os.environ | {"TERM": "xterm", "COLUMNS": "100"}
    with subprocess.Popen(words, cwd=tmp_path, stdout=terminal, stderr=terminal, env=environment) as job:
        os.close(terminal)
        try:
            shown = read_until(screen, b" left")
            job.send_signal(signal.SIGINT)
            hint = read_until(screen, b"out=", b"\n").splitlines()[-1].decode()
            assert job.wait(120) == 130
        finally:
            job.kill()
            os.close(screen)
    assert "━" in shown.decode(errors="replace")
    (out,) = (tmp_path / "results").iterdir()
    assert shlex.split(hint) == [*words, f"out=results/{out.name}"]
    assert 0 < len(pd.read_parquet(out / "runs")) < 80000


def read_until(screen, *marks):
    text = b""
    for mark in marks:
        while not text.endswith(mark):
            text += (byte := os.read(screen, 1))
            assert byte, text
    return text
