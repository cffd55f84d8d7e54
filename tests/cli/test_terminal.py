"""What the command says when it runs nothing, and how it words progress."""

import subprocess
import sys
from pathlib import Path

import pytest

from hgsfi_dist.batch.options import Progress
from hgsfi_dist.cli.arguments import single_value
from hgsfi_dist.cli.main import main
from hgsfi_dist.cli.manual import settings_page
from hgsfi_dist.data.reading.settings import TableSettings
from hgsfi_dist.methods.registry import BUILT_IN, find_method
from hgsfi_dist.planning.options import COMMON, UNSWEPT
from hgsfi_dist.running.pace import Pace
from hgsfi_dist.running.progress import shown_progress
from hgsfi_dist.text import spelled

SPECS = [*COMMON.values(), *UNSWEPT.values(), *TableSettings.specs().values()]
SPECS += [spec for name in BUILT_IN for spec in find_method(name).settings.specs().values()]


def test_the_settings_page_equals_the_schema():
    page = (Path(__file__).parents[2] / "docs/settings.md").read_text(encoding="utf-8")
    assert page == settings_page(), "run: python -m hgsfi_dist.cli.manual > docs/settings.md"


def test_every_default_can_be_typed_as_it_is_shown():
    for spec in SPECS:
        assert single_value(spec, spelled(spec.default)) == spec.default, spec.rule.key


def test_no_arguments_lists_the_suites_and_help_lists_every_key(capsys):
    assert main([]) == 0
    short = capsys.readouterr().out
    assert "koza_table3" in short
    assert "ga.population" not in short
    assert main(["--help"]) == 0
    full = capsys.readouterr().out
    assert [spec.rule.key for spec in SPECS if f" {spec.rule.key}=" not in full] == []


@pytest.mark.parametrize(
    "words",
    [
        ["+suite=thesis", "+rnus=3"],
        ["--cfg", "job"],
        ["replay"],
        ["+suite=thesis", f"out={__file__}"],
        ["+suite=thesis", "runs\x1b[2J\n="],
    ],
)
def test_a_refusal_is_one_plain_line_and_makes_no_folder(words, capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert main(words) == 2
    out, err = capsys.readouterr()
    assert (out, err[:7], err[:-1].isprintable()) == ("", "error: ", True)
    assert not any(tmp_path.iterdir())


@pytest.mark.parametrize("flag", ["--dry-run", "dry_run=true"])
def test_a_dry_run_prints_each_point_and_makes_no_folder(flag, capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert main(["+suite=thesis", "problems=4.10", "-m", "ga.mutation_rate=0.02,0.1", "runs=7", flag]) == 0
    out = capsys.readouterr().out
    assert "14 runs" in out
    assert [line.split() for line in out.splitlines() if line.startswith("4.10")] == [
        ["4.10", "hgsfi", "7", f"ga.mutation_rate={rate}"] for rate in (0.02, 0.1)
    ]
    assert not any(tmp_path.iterdir())


def test_help_and_refusals_import_nothing_heavy():
    script = (
        "import sys; from hgsfi_dist.cli.main import main\n"
        "main(['-h']); main(['suite=wind_chill', 'noise=1'])\n"
        "sys.exit(str({'numba', 'ray', 'pandas', 'pyarrow', 'scipy', 'sympy', 'sklearn'} & set(sys.modules)))"
    )
    assert subprocess.run([sys.executable, "-c", script], capture_output=True).stderr.endswith(b"set()\n")


def test_time_left_leaves_out_stored_runs_and_the_start_up():
    pace = Pace(iter([0, 40, 90]).__next__)
    assert pace.describe(Progress(1000, 500)) == "500/1,000 runs, 500 already stored"
    assert "left" not in pace.describe(Progress(1000, 500, 1))
    assert pace.describe(Progress(1000, 500, 100, 1)).endswith("1 failed, 0:03:20 left")


def test_piped_progress_is_a_few_plain_lines(capsys):
    with shown_progress("Title") as show:
        for finished in [*range(100), 100, 100]:
            show(Progress(100, finished=finished))
    assert capsys.readouterr().err == "Title\n0/100 runs\n100/100 runs\n"
