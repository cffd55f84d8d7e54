"""From words to cells: sweeps, precedence, identities and refusals."""

import json
import shlex
from dataclasses import dataclass, replace

import pytest

from hgsfi_dist.batch.plan import Cell
from hgsfi_dist.cli.arguments import job_of, read_settings
from hgsfi_dist.data.problems import from_recipe
from hgsfi_dist.data.reading.settings import TableSettings
from hgsfi_dist.errors import InputError
from hgsfi_dist.methods.hgsfi.settings import HgsfiSettings
from hgsfi_dist.running.overview import unequal_terms
from hgsfi_dist.settings import setting

ONE = "+suite=linear_table7 problems=[4.10]"


def plan(line):
    words = shlex.split(line)
    return job_of([word for word in words if word != "-m"], "-m" in words).plan


def values(line, column):
    return [getattr(cell.settings, column) for cell in plan(line).cells]


def test_the_thesis_has_both_arms_only_where_it_published_both():
    arms = {(cell.problem.name, cell.settings.lm) for cell in plan("+suite=thesis").cells}
    assert arms == {(f"4.{n}", True) for n in range(1, 15)} | {(f"4.{n}", False) for n in range(1, 9)}


def test_each_problem_has_the_thesis_own_primitives_and_convergence():
    settings = {cell.problem.name: cell.settings for cell in plan("suite=thesis lm.enabled=true").cells}
    assert {name for name in settings if "**" in settings[name].primitives} == {"4.8", "4.12", "4.13", "4.14"}
    assert {name for name in settings if settings[name].convergence == 0.999} == {"4.12", "4.13"}


@pytest.mark.parametrize("given", ["[4.10,4.13]", "4.10,4.13", "\"['4.13', '4.10']\""])
def test_problem_names_stay_text(given):
    assert [cell.problem.name for cell in plan(f"+suite=thesis problems={given}").cells] == ["4.10", "4.13"]


def test_the_command_line_beats_the_problem_and_the_suite():
    (cell,) = plan("+suite=thesis problems=4.8 lm.enabled=false primitives=[+,*] runs=2").cells
    assert (cell.settings.lm, cell.settings.primitives, cell.runs) == (False, ("+", "*"), 2)


def test_a_suites_settings_apply_only_to_their_method():
    (cell,) = plan("+suite=koza_table3 problems=4.8 method=frontier").cells
    assert cell.settings.changed() == {}


@pytest.mark.parametrize(
    ("sweep", "expected"),
    [
        ("range(0.1,0.4,0.1)", [0.1, 0.2, 0.3]),
        ("range(0,0.9,0.3)", [0.0, 0.3, 0.6]),
        ("range(0.3,0,-0.1)", [0.3, 0.2, 0.1]),
        ("sort(range(0.1,0.4,0.1),reverse=true)", [0.3, 0.2, 0.1]),
        ("0.1,0.10,1e-1,1,1.0", [0.1, 1.0]),
        ("sort(range(0.2,0.45,0.1),reverse=true)", [0.4, 0.3, 0.2]),
        ("0.01,range(start=0.1,stop=0.3,step=0.1)", [0.01, 0.1, 0.2]),
        ("choice(0.2,0.4)", [0.2, 0.4]),
    ],
)
def test_sweeps_give_each_decimal_once(sweep, expected):
    assert values(f"-m {ONE} 'ga.mutation_rate={sweep}'", "mutation_rate") == expected


def test_lists_and_words_can_be_swept():
    assert values(f"-m {ONE} primitives=[+,*],[*,+],[+,sin]", "primitives") == [("+", "*"), ("+", "sin")]
    assert values(f"-m {ONE} ga.selection=tournament,proportional", "selection")[0] == "tournament"


def test_the_shipped_sweep_is_the_typed_one_and_yields_to_the_command_line():
    typed = plan(f"-m {ONE} ga.mutation_rate=0.01,0.02,0.1 ga.crossover_rate=0.8,0.9")
    shipped = plan(f"{ONE} +sweep=mutation_by_crossover")
    assert [cell.cell_id for cell in shipped.cells] == [cell.cell_id for cell in typed.cells]
    assert values(f"{ONE} +sweep=mutation_by_crossover ga.mutation_rate=0.5", "mutation_rate") == [0.5, 0.5]


def test_a_method_that_ignores_a_swept_key_runs_once():
    cells = plan(f"-m {ONE} method=hgsfi,frontier ga.mutation_rate=0.01,0.1").cells
    assert [cell.method.name for cell in cells] == ["hgsfi", "hgsfi", "frontier"]


def test_all_points_share_seeds_and_no_two_runs_share_an_id():
    cells = plan(f"-m {ONE} method=hgsfi,frontier noise=0,0.1 runs=1000").cells
    (seeds,) = {tuple(map(cell.run_seed, range(1000))) for cell in cells}
    assert len(set(seeds)) == 1000
    assert len({cell.run_id(run) for cell in cells for run in range(1000)}) == 4000


def test_a_run_is_the_same_in_any_suite_and_any_number_of_runs():
    (alone,) = plan(f"{ONE} runs=3").cells
    (other,) = plan("+suite=thesis problems=4.10 runs=50 ga.population=500").cells
    (reseeded,) = plan(f"{ONE} seed=1").cells
    assert alone.run_id(2) == other.run_id(2)
    assert alone.run_seed(2) != reseeded.run_seed(2)


def test_a_setting_added_later_keeps_run_id_and_a_new_algorithm_does_not():
    @dataclass(frozen=True)
    class Later(HgsfiSettings):
        islands: int = setting(1, "ga.islands", "")

    (cell,) = plan(f"{ONE} ga.population=9").cells
    assert replace(cell, settings=Later(population=9)).run_id(0) == cell.run_id(0)
    assert replace(cell, settings=Later(population=9, islands=2)).run_id(0) != cell.run_id(0)
    assert replace(cell, method=replace(cell.method, version="next")).run_id(0) != cell.run_id(0)


@pytest.mark.parametrize(
    "line", [f"{ONE} primitives=[+,sin] noise=0.1 outliers=0.1 budget.seconds=2", "+suite=wind_chill"]
)
def test_a_cell_survives_json(line):
    (cell,) = plan(line).cells
    stored_cell, stored_problem = json.loads(json.dumps([cell.recipe(), cell.problem.recipe()]))
    problem = from_recipe(stored_problem, lambda data_id, names: cell.problem.sample(0)[:2])
    assert Cell.from_recipe(stored_cell, problem).run_id(7) == cell.run_id(7)
    assert problem.published == cell.problem.published


def test_runs_are_scheduled_a_round_at_a_time():
    swept = plan(f"-m {ONE} noise=0,0.1 runs=2")
    assert list(swept.runs()) == [(0, 0), (1, 0), (0, 1), (1, 1)]


@pytest.mark.parametrize(
    ("line", "seconds"),
    [
        (ONE, None),
        (f"{ONE} method=frontier", 10),
        ("+suite=nguyen problems=nguyen1 method=hgsfi", 10),
        ("+suite=nguyen problems=nguyen1 budget.evaluations=1e4", None),
        ("+suite=nguyen problems=nguyen1 budget.seconds=null", None),
    ],
)
def test_default_time_limit(line, seconds):
    assert [cell.budget.max_seconds for cell in plan(line).cells] == [seconds]


def test_a_mixed_sweep_states_only_the_real_differences():
    said = "\n".join(unequal_terms(plan(f"-m {ONE} method=hgsfi,frontier")))
    assert all(f"differ in {what}" in said for what in ("budget", "primitives", "stopping rule"))
    said = "\n".join(unequal_terms(plan(f"-m {ONE} method=hgsfi,frontier budget.seconds=1 primitives=[+,*]")))
    assert "differ in budget" not in said
    assert "differ in primitives" not in said


@pytest.mark.parametrize("text", ["a b, c [é].csv", "${oc.env:HOME}", "4.10", "true", "Young's (GPa)", "x=1"])
def test_paths_and_columns_arrive_as_typed(text):
    assert read_settings([f"data.target={text}"], TableSettings) == {"data.target": text}


@pytest.mark.parametrize(
    ("text", "columns"),
    [
        ("[wind (m/s, mean),T [K],débit]", ("wind (m/s, mean)", "T [K]", "débit")),
        ("Young's E,Poisson's ratio", ("Young's E", "Poisson's ratio")),
        ("['a, b',${x},1.10]", ("a, b", "${x}", "1.10")),
        ("[[Na+],[K+]]", ("[Na+]", "[K+]")),
    ],
)
def test_lists_of_columns_arrive_as_typed(text, columns):
    assert read_settings([f"data.inputs={text}"], TableSettings) == {"data.inputs": columns}


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("rnus=3", "did you mean runs"),
        ("+rnus=3", "did you mean runs"),
        ("++ga.mutaton_rate=0.1", "did you mean ga.mutation_rate"),
        ("population=9", "did you mean ga.population"),
        ("hydra.run.dir=x", "out=FOLDER"),
        ("runs", "expected key=value"),
        ("out=", "needs a value"),
        ("suite=thesys", "did you mean thesis"),
        ("suite=missing.yaml", "no suite file"),
        ("problems=[4.1]", "unknown problem '4.1'; suite linear_table7 has 4.7"),
        ("problems=[]", "at least one"),
        ("method=fronteir", "try frontier"),
        ("runs=0", "at least 1"),
        ("runs=2.5", "whole number"),
        ("runs=true", "finite number"),
        ("runs=${seed}", "finite number"),
        ("'runs=(('", "cannot read runs"),
        ("'runs=range(a,b)'", "range cannot take a,b"),
        ("dryrun=true", "did you mean dry_run"),
        ("noise=nan", "finite number"),
        ("ga.mutation_rate=1.5", "0 to 1"),
        ("ga.max_depth=3", "must not exceed"),
        ("lm.enabled=maybe", "true or false"),
        ("fit_pool=sometimes", "one of auto"),
        ("primitives=[+,cosine]", "'cosine'"),
        ("start_formulas=[2*z]", "unknown name 'z'"),
        ("ga.mutation_rate=0.1,0.2", "add -m"),
        ("-m cluster.cpus=1,2", "takes one value"),
        ("-m 'noise=glob(*)'", "no fixed points"),
        ("ga.pop=9", "did you mean ga.population"),
        ("-m 'noise=interval(0,1)'", "no fixed points"),
        ("-m 'noise=range(0,1,0)'", "step other than 0"),
        ("-m 'noise=range(1,0)'", "has 0 values"),
        ("-m 'seed=range(1000000000000)'", "1 to 20,000"),
        ("-m 'seed=range(9999)' 'ga.population=range(9,9999)'", "more than 20,000"),
        ("runs=1e9", "at most 1,000,000"),
        ("method=frontier ga.mutation_rate=0.1", "a setting of hgsfi, not of frontier"),
        ("data.target=y", "one or the other"),
        ("suite=null problems=null data.path=t.csv data.split_seed=1,2", "add -m"),
        ("-m suite=null problems=null data.path=t.csv 'data.split_seed=range(0,101)'", "101 tables"),
        ("suite=wind_chill problems=wind_chill noise=0.1", "only to generated data"),
        ("suite=wind_chill problems=wind_chill outliers=0.1", "only to generated data"),
        ("noise_kind=proportional", "no effect"),
        ("suite=null", "choose what to run"),
        ("suite=null data.path=t.csv", "chooses from a suite"),
    ],
)
def test_refusals(words, message):
    with pytest.raises(InputError, match=message) as refusal:
        plan(f"{ONE} {words}")
    assert "\n" not in str(refusal.value)


def test_a_key_with_no_effect_repeats_no_run_and_is_refused_if_nothing_reads_it():
    cells = plan("-m +suite=koza_table3 problems=4.1 lm.iterations=5,10").cells
    assert [(cell.settings.lm, cell.settings.lm_iterations) for cell in cells] == [(False, 50), (True, 5), (True, 10)]
    with pytest.raises(InputError, match="no effect"):
        plan(f"{ONE} lm.enabled=false lm.iterations=5")


def test_a_tables_file_name_changes_no_run_and_its_values_do(tmp_path):
    def cell(name, last):
        (tmp_path / name).write_text("x,y\n" + "".join(f"{n},{n * n}\n" for n in [*range(1, 30), last]))
        (only,) = plan(f"'data.path={tmp_path / name}' data.target=y method=hgsfi").cells
        return only

    first, renamed, edited = cell("a.csv", 30), cell("b, [é] ${x}.csv", 30), cell("a.csv", 31)
    assert first.run_id(1) == renamed.run_id(1) != edited.run_id(1)
    assert first.run_seed(1) == edited.run_seed(1)
    assert first.settings.convergence is None
    assert (first.runs, first.budget.max_seconds) == (1, 30)
    assert replace(first, base_seed=2**31 + 7).run_seed(0) == 7
