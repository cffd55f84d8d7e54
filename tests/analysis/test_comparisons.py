"""Conclusions about settings and methods."""

import numpy as np
import pytest
from scipy import stats

from hgsfi_dist.analysis.page.notebook import Report
from tests.analysis.support import FAIL, SKIP, dictated, planned, stored

ONE = ("+suite=thesis", "problems=[4.9]", "runs=30")


def compared(out, outcome, *words):
    return Report(stored(out, planned(*ONE, *words), outcome))


def by_measure(report):
    return {row.measure: row for row in report.comparisons.itertuples()}


def test_a_real_difference_is_named_with_the_better_setting_first(tmp_path):
    report = compared(tmp_path, lambda cell, run: dictated(run < cell.settings.population), "ga.population=10,25")
    success, correct = (by_measure(report)[name] for name in ("success rate", "correct rate"))
    assert success.conclusion.startswith("population=25 succeeds more often than population=10: 83.3% against 33.3%")
    assert success.p == pytest.approx(stats.binomtest(15, 15).pvalue)
    assert success.p < success.p_corrected < 0.05
    assert "is not resolved" in correct.conclusion
    assert "95% interval -8.7 to 8.7" in correct.conclusion
    assert report.sections.verdict.startswith("population=25 ranks first in these runs. It beats population=10")


def test_rare_quick_successes_do_not_flatter_a_setting(tmp_path):
    def outcome(cell, run):
        weak = cell.settings.population == 10
        return dictated(run < 6, cpu_seconds=1 if run < 6 else 10) if weak else dictated(True, cpu_seconds=5)

    cost = by_measure(compared(tmp_path, outcome, "ga.population=10,25"))["CPU s to success"]
    assert (cost.first, cost.first_value, cost.second_value, cost.resolved) == ("population=25", 5, 41, True)


def test_failed_runs_are_misses_and_missing_ones_are_said(tmp_path):
    def outcome(cell, run):
        return dictated(True) if cell.settings.population == 25 else FAIL if run < 12 else SKIP

    success = by_measure(compared(tmp_path, outcome, "ga.population=10,25"))["success rate"]
    assert (success.pairs, success.second_value) == (12, 0)
    assert "still missing" in success.conclusion


def test_generations_are_never_compared_across_methods(tmp_path):
    report = compared(tmp_path, lambda cell, run: dictated(True, 1 + run), "method=hgsfi,frontier")
    assert set(by_measure(report)) == {"success rate", "correct rate", "CPU s to success"}
    for name in ("results", "effort"):
        assert not any("gen" in heading.lower() for heading in report.tables[name].frame)
    curves = [name for name in report.figures if "by-generation" in name]
    assert curves == ["4.9-success-by-generation-hgsfi", "4.9-success-by-generation-frontier"]


def test_the_leader_of_many_equal_settings_is_corrected_for_every_pair(tmp_path):
    random = np.random.default_rng(0)
    report = compared(
        tmp_path,
        lambda cell, run: dictated(random.random() < 0.5, int(random.integers(1, 50)), random.random()),
        "ga.population=range(10,30)",
    )
    found = report.comparisons
    assert found["p"].min() < 0.05
    assert not found["resolved"].any()
    assert found["p_corrected"].min() == pytest.approx(min(1, found["p"].min() * 4 * 20 * 19 / 2))


def test_problems_are_pooled_only_where_both_settings_ran(tmp_path):
    plan = planned("+suite=thesis", "problems=[4.1,4.2,4.9]", "runs=5")
    found = Report(stored(tmp_path, plan, lambda cell, run: dictated(cell.settings.lm))).comparisons
    pairs = found[found["measure"] == "success rate"].set_index("problem")["pairs"]
    assert dict(pairs) == {"All problems": 10, "4.1": 5, "4.2": 5}


def test_runs_on_other_seeds_are_not_paired(tmp_path):
    report = compared(tmp_path, lambda cell, run: dictated(cell.base_seed == 1), "seed=1,2")
    assert report.comparisons.empty
    report.write_html(tmp_path / "report.html")
    assert "cannot be paired" in (tmp_path / "report.html").read_text()


def test_easier_problems_do_not_make_a_setting_rank_first(tmp_path):
    def outcome(cell, run):
        return dictated(cell.problem.name != "4.1" or (not cell.settings.lm and run < 2))

    plan = planned("+suite=thesis", "problems=[4.1,4.9,4.10]", "runs=5")
    verdict = Report(stored(tmp_path, plan, outcome)).sections.verdict
    assert verdict.startswith("lm=false ranks first")
    assert verdict.endswith("The ranking covers 1 of 3 problems: 4.1.")


def test_batches_with_no_problem_in_common_have_no_leader(tmp_path):
    plans = [planned("+suite=thesis", f"problems=[4.{n}]", f"ga.population={n},20", "runs=2") for n in (9, 10)]
    report = Report(*(stored(tmp_path / str(n), plan, lambda *_: dictated(True)) for n, plan in enumerate(plans)))
    report.write_html(tmp_path / "report.html")
    assert "none ranks first" in (tmp_path / "report.html").read_text()


def test_one_more_setting_on_one_problem_leaves_the_ranking_as_it_was(tmp_path):
    def outcome(cell, run):
        return dictated((cell.settings.population == 25) == (cell.problem.name != "4.9"))

    sweep = planned("+suite=thesis", "problems=[4.9,4.10,4.11]", "runs=5", "ga.population=10,25")
    before = Report(stored(tmp_path, sweep, outcome)).sections
    verdict, conclusions = before.verdict, before.conclusions
    after = Report(stored(tmp_path, planned(*ONE, "ga.population=40"), outcome))
    assert verdict.startswith("population=25 ranks first")
    assert after.sections.verdict.startswith(f"{verdict} Not ranked")
    assert after.sections.verdict.endswith("population=40.")
    assert after.sections.conclusions == conclusions
    assert "population=40" in set(after.comparisons.query("problem == '4.9'")["first"])


def test_more_runs_on_an_easy_problem_do_not_make_a_setting_rank_first(tmp_path):
    def outcome(cell, run):
        return dictated(cell.problem.name == "4.9" or (cell.settings.population == 25 and run < 2))

    stored(tmp_path, planned("+suite=thesis", "problems=[4.9,4.10]", "runs=5", "ga.population=10,25"), outcome)
    report = Report(stored(tmp_path, planned(*ONE, "ga.population=10"), outcome))
    assert report.sections.verdict.startswith("population=25 ranks first")
