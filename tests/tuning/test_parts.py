"""The plan of a tuning, its race and its figures, with no Ray."""

import shlex

import numpy as np
import pandas as pd
import pytest

from hgsfi_dist.cli.arguments import study_of
from hgsfi_dist.cli.main import main
from hgsfi_dist.errors import InputError
from hgsfi_dist.running.values import parse_values
from hgsfi_dist.tuning.objectives import OBJECTIVES, automatic, gain_of
from hgsfi_dist.tuning.options import Interval
from hgsfi_dist.tuning.race import Race

KOZA = "suite=koza_table3 tune.runs=1000"
BOWL = "suite=nguyen method=tests.tuning.bowl"


def tuning(line):
    return study_of(shlex.split(line)).tuning


def raced(line, score):
    """Runs a race in which `score(point, random)` stands for a run."""
    planned, random, scores = tuning(line), np.random.default_rng(0), {}

    def measure(entrants, everyone):
        for one in entrants:
            own = scores.setdefault(one, [])
            own += [score(one.point, random) for _ in range(one.runs.sum() - len(own))]
        return [np.array(scores[one], float) for one in everyone]

    race = Race(planned.space, planned.search_runs, measure)
    winner = race.winner()
    assert sum(map(len, scores.values())) <= planned.search_runs
    return winner, race.candidates


@pytest.mark.parametrize(
    ("text", "interval"),
    [
        ("interval(0.3, 1)", Interval(0.3, 1)),
        ("interval(start=1,end=2)", Interval(1, 2)),
        ("tag(log, interval(1e-3,0.3))", Interval(0.001, 0.3, log=True)),
        ("int(interval(2,9))", Interval(2, 9, whole=True)),
        ("tag(log,int(interval(2,9)))", Interval(2, 9, log=True, whole=True)),
        ("int(tag(log,interval(2,9)))", Interval(2, 9, log=True, whole=True)),
    ],
)
def test_hydras_intervals_are_read_and_written(text, interval):
    assert parse_values(text, None) == parse_values(str(interval), None) == [interval]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("tune.runs=null 'ga.mutation_rate=interval(0,1)'", "add tune.runs"),
        ("tune.runs=null tune.objective=error", "without tune.runs"),
        ("tune.run=5", "did you mean tune.runs"),
        ("", "needs a setting of hgsfi"),
        ("'ga.mutation_rate=interval(0,2)'", "0 to 1"),
        ("'ga.mutation_rate=interval(0.5,0.1)'", "lower number to a higher"),
        ("'ga.mutation_rate=interval(a,b)'", "cannot take"),
        ("'ga.mutation_rate=interval(0,nan)'", "finite"),
        ("'ga.mutation_rate=tag(log,interval(0,1))'", "above 0"),
        ("'ga.mutation_rate=tag(sqrt,interval(0,1))'", "only tag is log"),
        ("'ga.mutation_rate=int(interval(0.1,0.9))'", "two whole numbers"),
        ("'ga.mutation_rate=0.5,interval(0,0.1)'", "not both"),
        ("'ga.mutaton_rate=interval(0,1)'", "did you mean ga.mutation_rate"),
        ("'ga.selection=interval(0,1)'", "not a number"),
        ("'ga.convergence=interval(0.5,1)'", "what counts as a success"),
        ("'noise=interval(0,1)'", "not a setting of the method"),
        ("'ga.tournament_size=interval(2,9)'", "no effect"),
        ("'ga.max_depth=interval(2,3)'", "must not exceed"),
        ("ga.population=9,99 method=hgsfi,miso", "one value of method"),
        ("ga.population=9,99 tune.runs=50", "at least 56"),
        ("ga.population=9,99 tune.runs=500,600", "one value"),
        ("ga.population=9,99 runs=1e6", "at most 1,000,000"),
        ("ga.population=9,99 suite=wind_chill tune.objective=correct", "needs a true formula"),
    ],
)
def test_refusals(line, message):
    with pytest.raises(InputError, match=message):
        tuning(f"{KOZA} {line}")


def test_a_dry_run_says_how_the_runs_are_shared(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert main([*KOZA.split(), "ga.population=interval(9,99)", "ga.elitism=true,false", "--dry-run"]) == 0
    shown = capsys.readouterr().out
    assert all(part in shown for part in ("int(interval(9,99))", "ga.elitism=true,false", "808 runs", "96 pairs"))
    assert not any(tmp_path.iterdir())


def test_only_cells_that_a_tuned_key_tells_apart_are_run_and_each_once():
    def arms(line):
        return [cell.settings.lm for cell in tuning(f"{KOZA} {line}").space.cells]

    assert arms("ga.population=9,99") == [False, True] * 8
    assert arms("'lm.damping=interval(0.1,1)'") == arms("lm.enabled=true,false") == [True] * 8
    assert len(arms("ga.population=9,99 noise=0,0.1")) == 32


def test_a_candidate_is_the_run_that_a_sweep_would_make():
    space = tuning(f"{KOZA} 'lm.damping=interval(0.1,1)' lm.enabled=true,false").space
    for enabled, words in ((True, ["lm.damping=0.5"]), (False, [])):
        swept = study_of(["suite=koza_table3", f"lm.enabled={enabled}", *words]).job.plan.cells
        made = space.cells_at({"lm.damping": 0.5, "lm.enabled": enabled})
        assert [cell.run_id(0) for cell in made] == [cell.run_id(0) for cell in swept]


def test_a_regressors_own_parameter_can_be_tuned():
    svr = "suite=wind_chill method=sklearn.svm.SVR regressor.parameters.kernel=poly tune.runs=99"
    (cell,) = tuning(f"{svr} 'regressor.parameters.C=interval(1,9)'").space.cells_at({"regressor.parameters.C": 2.5})
    assert cell.settings.arguments() == {"C": 2.5, "kernel": "poly"}


def test_later_proposals_gather_where_runs_did_well():
    line = f"{BOWL} 'bowl.x=interval(0,1)' 'bowl.placebo=interval(0,1)' tune.runs=2000"
    winner, candidates = raced(line, lambda point, random: random.random() < abs(point["bowl.x"] - 0.7))
    misses = [abs(one.point["bowl.x"] - 0.7) for one in candidates]
    assert np.mean(misses[-20:]) < 0.6 * np.mean(misses[:20])
    assert abs(winner.point["bowl.x"] - 0.7) < 0.05


def test_settings_that_the_method_refuses_cost_no_run():
    line = f"{BOWL} 'bowl.x=interval(0,1)' 'bowl.ceiling=interval(0,1)' tune.runs=300"
    _, candidates = raced(line, lambda point, random: -point["bowl.x"])
    assert len(candidates) > 20
    assert all(one.point["bowl.x"] <= one.point["bowl.ceiling"] for one in candidates)


def test_with_few_runs_for_many_problems_every_problem_still_counts():
    _, candidates = raced(f"{BOWL} 'bowl.x=interval(0,1)' tune.runs=100", lambda point, random: 0.5)
    assert sum(one.runs for one in candidates if one.rounds == 1).min() > 0


@pytest.mark.parametrize("values", ["0.1,0.7", "0.1,0.4,0.7", "range(0,1,0.1)"])
def test_a_short_list_is_tried_whole(values):
    line = f"{BOWL} 'bowl.x={values}' tune.runs=400"
    winner, candidates = raced(line, lambda point, random: abs(point["bowl.x"] - 0.7) + random.normal(0, 0.05))
    assert sorted(one.point["bowl.x"] for one in candidates) == parse_values(values, None)
    assert winner.point == {"bowl.x": 0.7}


@pytest.mark.parametrize(
    ("successes", "judged", "length", "name"),
    [
        (50, True, 1.0, "success"),
        (99, True, 1.0, "evaluations"),
        (1, True, 1.0, "description_length"),
        (50, False, 1.0, "description_length"),
        (0, False, None, "error"),
    ],
)
def test_the_automatic_objective_is_one_that_can_tell_settings_apart(successes, judged, length, name):
    runs = pd.DataFrame({"success": np.arange(100) < successes, "description_length": length})
    assert automatic(runs, judged).name == name


def test_a_hard_split_does_not_count_against_the_finalists_that_alone_meet_it():
    settings, lengths = np.array([0, 0, 1, 1, 2, 3]), [10, 511, 12, 514, 20, 30]
    runs = pd.DataFrame({"description_length": lengths, "data_id": list("ababaa")})
    scores = OBJECTIVES["description_length"].scores(runs, np.zeros(6, int), settings)
    assert pd.Series(scores).groupby(settings).mean().is_monotonic_increasing


def test_a_gain_has_its_direction_and_a_failed_run_is_the_worst():
    def gain(name, column, ours, theirs):
        sides = (pd.DataFrame({column: side, "r2": 1.0, "problem_id": "p"}) for side in (ours, theirs))
        return gain_of(OBJECTIVES[name], *sides)

    halved = gain("evaluations", "evaluations_at_success", [50] * 9, [100] * 8 + [None])
    assert (halved.estimate, halved.verdict) == (pytest.approx(0.5), "better")
    doubled = gain("error", "held_out_r2", [0.96] * 8 + [None], [0.99] * 9)
    assert (doubled.estimate, doubled.verdict) == (pytest.approx(2), "worse")
    assert gain("description_length", "description_length", [7.0] * 9, [10.0] * 9).estimate == 3
    assert gain("success", "success", [True, False] * 9, [False, True] * 9).verdict == "unresolved"
    assert "too few" in str(gain("evaluations", "evaluations_at_success", [None] * 9, [None] * 9))
