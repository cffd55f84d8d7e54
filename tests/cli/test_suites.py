"""The shipped suites against their sources, and users' own files."""

import csv
import json
from dataclasses import replace
from functools import cache
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from hgsfi_dist import load_results
from hgsfi_dist.data.disturbance import Disturbance
from hgsfi_dist.data.problems import from_recipe
from hgsfi_dist.errors import InputError
from hgsfi_dist.expression.parsing import parse
from hgsfi_dist.planning.configs import CONF, built_in
from hgsfi_dist.planning.suites import load_problems, load_suite
from hgsfi_dist.scoring.judge import judge
from tests.cli.commands import SMALL, run
from tests.naive import evaluate

SHARED = Path(__file__).parents[3] / "shared" / "data"
needs_shared = pytest.mark.skipif(not SHARED.is_dir(), reason="the reference data in ../shared is absent")
SIZES = {"koza_table3": 8, "linear_table7": 4, "nonlinear_table10": 4, "thesis": 14, "wind_chill": 1}
SIZES |= {"nguyen": 12, "feynman": 100, "strogatz": 14, "development": 60, "harder": 60, "unseen": 40}
LINE = "formula: 2*x\nranges: {x: [0, 1]}\n"


@cache
def problems(suite):
    return {problem.name: problem for problem in load_problems(suite)}


def columns(data):
    return dict(zip(data.names, data.inputs.T, strict=True))


def shared_rows(path):
    with (SHARED / path).open(encoding="utf-8-sig") as file:
        return [row for row in csv.DictReader(file) if any(row.values())]


def test_every_suite_is_whole():
    assert {suite: len(problems(suite)) for suite in built_in("suite")} == SIZES


@pytest.mark.parametrize(
    ("name", "totals"),
    [
        ("4.6", (384.288, 320.693, 79.7468)),
        ("4.7", (257184, 256378, 3202.89)),
        ("4.8", (27930, 8647.18, 1643.04)),
        ("4.9", (1652.95, 1647.81, 519.388)),
        ("4.10", (160.564, 99.2914, 78.2765)),
    ],
)
def test_the_grid_gives_the_totals_in_the_thesis_figures(name, totals):
    y = problems("thesis")[name].sample(0).train.target
    assert (y @ y, y.var() * len(y), abs(y).sum()) == pytest.approx(totals, rel=4e-6)


@pytest.mark.parametrize("suite", ["thesis", "nguyen", "feynman", "strogatz", "development", "harder", "unseen"])
def test_targets_are_the_formulas_as_numpy_evaluates_them(suite):
    for problem in problems(suite).values():
        for seed in range(3):
            data = problem.sample(seed).train
            np.testing.assert_allclose(data.target, evaluate(problem.truth.formula, columns(data)), rtol=1e-9)


def test_a_suite_shows_only_its_own_tables():
    shown = {suite: problems(suite)["4.8"].published.figures[1] for suite in ("thesis", "nonlinear_table10")}
    assert (shown["thesis"].tables, shown["nonlinear_table10"].tables) == ((5, 10), (10,))
    assert (shown["thesis"].runs, shown["thesis"].mean_generations) == (49, 14.31)


def test_wind_chill_threshold_is_what_equation_10_scores():
    problem = problems("wind_chill")["wind_chill"]
    errors = abs(evaluate(problem.published.formula, columns(problem.train)) - problem.train.target)
    fitness = 1 / (1 + np.maximum(errors - 0.5, 0).sum())
    assert errors.max() == pytest.approx(1.470, abs=1e-3)
    assert fitness == pytest.approx(0.0771, abs=1e-4)
    assert 0 <= fitness - problem.criterion.threshold < 1e-9


@needs_shared
def test_wind_chill_is_noaas_table():
    data = problems("wind_chill")["wind_chill"].train
    published = [list(map(float, row.values())) for row in shared_rows("wind_chill/windchill_noaa.csv")]
    assert np.column_stack([data.inputs, data.target]).tolist() == published


@needs_shared
def test_strogatz_formulas_give_the_published_data():
    for name, problem in problems("strogatz").items():
        table = np.genfromtxt(SHARED / f"strogatz/d_{name}.txt", delimiter=",", names=True)
        ours = evaluate(problem.truth.formula, {"x": table["x"], "y": table["y"]})
        np.testing.assert_allclose(ours, table["label"], atol=1e-10)


@needs_shared
def test_feynman_has_the_published_formulas_and_ranges():
    for row in shared_rows("feynman/FeynmanEquations.csv"):
        truth = problems("feynman")[row["Filename"]].truth
        used = [f"v{n}" for n in range(1, 11) if row[f"v{n}_name"]]
        assert truth.formula == row["Formula"].replace("ln(", "log(")
        assert truth.names == tuple(row[f"{v}_name"] for v in used)
        assert truth.ranges == tuple((float(row[f"{v}_low"]), float(row[f"{v}_high"])) for v in used)


def test_noise_is_a_share_of_the_root_mean_square_and_leaves_the_points_alone(tmp_path):
    (tmp_path / "line.yaml").write_text(LINE + "points: 20000")
    (problem,) = load_problems(str(tmp_path / "line.yaml"))
    clean, noisy, other = problem.sample(1), problem.sample(1, Disturbance(0.1)), problem.sample(2, Disturbance(0.1))
    assert np.array_equal(noisy.clean_target, clean.train.target)
    assert np.std(noisy.train.target - noisy.clean_target) == pytest.approx(0.1 * (4 / 3) ** 0.5, rel=0.03)
    assert not np.isin(noisy.held_out.inputs, noisy.train.inputs).any()
    assert not np.isin(other.train.inputs, noisy.train.inputs).any()
    assert len({clean.data_id, noisy.data_id, other.data_id}) == 3


def test_an_input_can_be_log_uniform_or_of_either_sign(tmp_path):
    ranges = "{a: {range: [1e-3, 1e3], log: true}, b: {range: [2, 3], either_sign: true}, c: [0, 1]}"
    (tmp_path / "wide.yaml").write_text(f"formula: b*c/a\npoints: 6000\nranges: {ranges}")
    (problem,) = load_problems(str(tmp_path / "wide.yaml"))
    a, b, c = problem.sample(0).train.inputs.T
    assert np.histogram(np.log10(a), range(-3, 4))[0] == pytest.approx([1000] * 6, rel=0.1)
    assert np.histogram(b, [-3, -2, 2, 3])[0] == pytest.approx([3000, 0, 3000], rel=0.05)
    assert np.histogram(c, [0, 0.5, 1])[0] == pytest.approx([3000, 3000], rel=0.05)

    stored = from_recipe(json.loads(json.dumps(problem.recipe())), None)
    plain = replace(problem, truth=replace(problem.truth, log_uniform=(), either_sign=()))
    assert stored.data_id(0) == problem.data_id(0) != plain.data_id(0)
    # Only the judge's own points can show that this formula is wrong for a negative b.
    unsigned = parse("abs(b)*c/a", problem.names)
    assert [judge(unsigned, each.truth).correct for each in (plain, problem)] == [True, False]


def test_a_changed_definition_is_another_problem(tmp_path):
    ids = set()
    for text in (LINE, LINE.replace("2*", "3*"), LINE + "points: 9", LINE + "criterion: null"):
        (tmp_path / "line.yaml").write_text(text)
        ids.add(load_problems(str(tmp_path / "line.yaml"))[0].problem_id)
    assert len(ids) == 4


def test_a_users_suite_beats_a_built_in_one_and_may_have_any_path(tmp_path):
    folder = tmp_path / "my [2], ${é} ${"
    (folder / "suite").mkdir(parents=True)
    (folder / "suite/nguyen.yaml").write_text("problems:\n  mine: {formula: 2*x, ranges: {x: [0, 1]}}")
    assert [entry.problem.name for entry in load_suite("nguyen", None, folder).entries] == ["mine"]
    assert [problem.name for problem in load_problems(str(folder / "suite/nguyen.yaml"))] == ["mine"]


def test_a_users_problem_file_beats_a_built_in_one_in_their_suite(tmp_path):
    (tmp_path / "problem").mkdir()
    edited = (CONF / "problem/4.1.yaml").read_text().replace("points: 100", "points: 7")
    (tmp_path / "problem/4.1.yaml").write_text(edited)
    (tmp_path / "mine.yaml").write_text("defaults:\n  - /problem: ['4.1', '4.2']")
    assert [problem.points for problem in load_problems(str(tmp_path / "mine.yaml"))] == [7, 150]
    assert [problem.points for problem in load_problems(str(tmp_path / "problem/4.1.yaml"))] == [7]


def test_a_users_suite_can_extend_a_built_in_one(tmp_path):
    (tmp_path / "more.yaml").write_text("defaults: [linear_table7, _self_]\nbudget: {seconds: 3}")
    suite = load_suite(str(tmp_path / "more.yaml"))
    assert (len(suite.entries), suite.common["budget.seconds"]) == (4, [3.0])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("problems:\n  4.10: {formula: x, ranges: {x: [0, 1]}}", "in quotes"),
        ("defaults:\n  - /problem: [4.10]", "in quotes"),
        ("defaults:\n  - /problem: 4.10", "in quotes"),
        ("defaults:\n  - /problem: ['4.99']", "4.99"),
        ("problems:\n  a: {}\n  a: {}", "duplicate key"),
        ("problems: [4.10]", "needs problems"),
        ("problems: {a: 3}", "must be a mapping"),
        ("problems: {a: {formula: x, range: {x: [0, 1]}}}", "did you mean ranges"),
        ("", "holds no suite"),
        ("- a", "bad.yaml"),
        ("formula: [", "line"),
        ("formula: ${nowhere}", "nowhere"),
        (LINE + "pionts: 5", "did you mean points"),
        (LINE + "points: 1e9", "points must be"),
        (LINE + "ga.population: 5", "go under methods"),
        (LINE + "methods: {frontier: {ga.mutation_rate: 0.1}}", "not of frontier"),
        (LINE + "criterion: {measure: r2}", "needs a threshold"),
        (LINE.replace("[0, 1]", "[1, 0]"), r"must be \[low, high\]"),
        (LINE.replace("[0, 1]", "[0, .inf]"), "finite numbers"),
        (LINE.replace("[0, 1]", "{range: [0, 1], log: true}"), "above 0"),
        (LINE.replace("[0, 1]", "{range: [-1, 1], either_sign: true}"), "below 0"),
        (LINE.replace("[0, 1]", "{range: [1, 2], lg: true}"), "did you mean log"),
        (LINE.replace("[0, 1]", "{range: [1, 2], log: true}") + "grid: true", "even steps"),
        (LINE.replace("2*x", "2*z"), "unknown name 'z'"),
        (LINE.replace("2*x", "log(x - 0.5)"), "not finite at x = "),
        (LINE.replace("2*x", "0*x"), "constant"),
        (LINE.replace("2*x", "print(x)"), "unknown function"),
        (LINE.replace("x", "pi"), "cannot be called 'pi'"),
        ("formula: 2*x", "formula and its ranges"),
    ],
)
def test_a_bad_file_gets_one_line(tmp_path, text, message):
    (tmp_path / "bad.yaml").write_text(text)
    with pytest.raises(InputError, match=message) as refusal:
        load_suite(str(tmp_path / "bad.yaml"))
    assert "\n" not in str(refusal.value)


def test_a_study_grows_by_repeats_through_the_command(tmp_path):
    for number in range(2):
        a, b = np.random.default_rng(number).uniform(1, 3, (2, 40))
        pd.DataFrame({"a": a, "b": b, "y": 2 * a + b}).to_csv(tmp_path / f"t{number}.csv", index=False)
    (tmp_path / "manifest.csv").write_text("name,target,formula\nt0,y,2*a + b\nt1,y,\n")
    (tmp_path / "study.yaml").write_text("tables: manifest.csv")
    words = ["-m", "+suite=study.yaml", "method=hgsfi,ridge", "runs=2", "out=study", *SMALL]
    assert run([*words, "data.repeats=2"], tmp_path).returncode == 0
    earlier = pd.read_parquet(tmp_path / "study/runs").set_index("run_id")
    done = run([*words, "data.repeats=3"], tmp_path)
    assert done.returncode == 0, done.stderr
    assert "Friedman's test" in done.stdout

    batch = load_results(tmp_path / "study")
    runs = batch.runs.set_index("run_id")
    assert list(zip(runs["run"], runs["repeat"], strict=True)) == list(product(range(2), range(3))) * 4
    pd.testing.assert_frame_equal(runs.loc[earlier.index], earlier)
    assert runs.groupby(["problem", "repeat"])["data_id"].nunique().tolist() == [1] * runs["data_id"].nunique()
    assert runs.groupby("problem")["correct"].count().to_dict() == {"t0": 12, "t1": 0}
    assert batch.summary["runs"].tolist() == [6] * 4
    assert len(pd.read_parquet(tmp_path / "study/data")) == 80
    last = runs.query("method == 'hgsfi'").iloc[-1]
    unseen = batch.sample(last.name).held_out
    errors = batch.model(last.name).predict(unseen.inputs) - unseen.target
    assert np.sqrt(np.mean(errors**2)) == pytest.approx(last["held_out_rmse"], abs=1e-9)
