"""The help text and docs/settings.md, both made from the declared settings.

`python -m hgsfi_dist.cli.manual > docs/settings.md` renews the page.
"""

import math
from collections.abc import Iterator

from hgsfi_dist.batch.options import ClusterOptions
from hgsfi_dist.batch.plan import MAX_CELLS, MAX_RUNS
from hgsfi_dist.data.reading.settings import MAX_TABLES, TableSettings
from hgsfi_dist.methods.registry import BUILT_IN, find_method
from hgsfi_dist.methods.regressors.settings import ImportedSettings
from hgsfi_dist.planning.cells import SUITE_SECONDS
from hgsfi_dist.planning.configs import built_in, suite_description
from hgsfi_dist.planning.options import COMMON, BatchOptions, CommandOptions
from hgsfi_dist.settings import TABLE_SECONDS, Spec
from hgsfi_dist.text import spelled
from hgsfi_dist.tuning.options import TuneOptions

_USAGE = """\
Symbolic regression: find the formula behind a table, once or thousands of times.
`python -m hgsfi_dist` and `hgsfi` are the same program.

  hgsfi +suite=koza_table3 runs=30                       reproduce the thesis's tables
  hgsfi data.path=pump.csv data.target=flow              find a formula for your own table
  hgsfi -m +suite=thesis ga.mutation_rate=0.01,0.1       sweep any setting
  hgsfi +suite=thesis 'ga.mutation_rate=interval(0,0.3)' tune.runs=2000
                                                         search for the best settings
  hgsfi fit "a*exp(b*x)" data.path=t.csv data.target=y   fit the constants of your formula
  hgsfi predict FOLDER new.csv --out predicted.csv       apply the formula that was found to new rows
  hgsfi export FOLDER --to python                        print it as Python, C or LaTeX
  hgsfi replay FOLDER RUN_ID                             run a stored run again
  hgsfi status FOLDER                                    show a running or stopped batch
  hgsfi report FOLDER...                                 report on stored batches

Options:
  -m, --multirun     run every combination of the values given as a,b,c or range(start,stop,step)
  --dry-run          print the plan, and run nothing
  --config-dir DIR   look for suites and sweeps in DIR first
  -h, --help         list every setting
"""

_PAGE = f"""\
# Settings

Give a setting on the command line as `key=value`. This page is made from the code by
`python -m hgsfi_dist.cli.manual > docs/settings.md`; `--help` lists the same keys.

## Writing values

| To give | Write |
|---|---|
| A number or a switch | `ga.population=200`, `lm.enabled=false`, `ga.convergence=null` |
| A list | `problems=[4.10,4.13]`, `'primitives=[+,-,*,/,exp]'`, `'start_formulas=[2*x + 1,sin(x)]'` |
| A path or a column | `'data.target=Débit [m³/h], mean'`; only the shell's quotes are needed |
| Units | `'units={{speed: m/s, heat (molar): J/(mol*K)}}'`, or one by one as `units.speed=m/s` |
| A formula, or several | `'template=a*f(x, y) + b'`, `'constraints=[increasing(x), between(0, 1)]'` |
| A sweep, with `-m` | `seed=1,2,3`, `'noise=range(0,0.1,0.02)'`, `'primitives=[+,*],[+,sin]'` |
| A sweep in another order | `'seed=sort(range(20,45,10),reverse=true)'`, `'seed=shuffle(1,2,3)'` |
| A sweep over paths, columns or templates | `'data.target=choice(flow,power)'`, since a name may hold commas |
| An interval to [tune](tuning.md) | `'ga.crossover_rate=interval(0.3,1)'`, `'lm.damping=tag(log,interval(1e-6,1))'` |
| A stored sweep | `+sweep=mutation_by_crossover`, or your own YAML file like those in `conf/sweep/` |

The command line beats a sweep file, which beats the problem, which beats the suite. A key that no selected
method or problem reads is refused, such as `lm.damping` with `lm.enabled=false`. In a sweep, a method or an
arm that does not read a key runs once for all its values. The keys of the batch and of the cluster take
one value. A batch holds at most {MAX_RUNS:,} runs, {MAX_CELLS:,} problems times settings, and {MAX_TABLES} tables.

The exit status is 0 when every run finished, 1 when a run failed, 2 when the command was refused, and 128
plus the signal's number when it was interrupted.

## Defaults that depend on the job

| Job | `method` | `runs` | `budget.seconds` |
|---|---|---|---|
| The thesis's suites | `hgsfi` | 30 | none for `hgsfi` and `miso`, otherwise {SUITE_SECONDS:g} |
| `wind_chill` | `miso` | 30 | the same |
| Other suites | `frontier` | 1 | {SUITE_SECONDS:g} |
| Your own table | `frontier` | 1 | {TABLE_SECONDS:g} |

Giving `budget.evaluations` removes the default time limit, so the runs are reproducible.
"""


def short_help() -> str:
    lines = [_USAGE, "Suites:"]
    for name, path in built_in("suite").items():
        lines.append(f"  {name:<19}{suite_description(path)}")
    return "\n".join([*lines, "", f"Sweeps (+sweep=NAME): {', '.join(built_in('sweep'))}"])


def full_help() -> str:
    lines = [short_help()]
    for title, specs in _sections():
        lines.append(f"\n{title.replace('`', '')}:")
        for key, spec in specs.items():
            choices = f" ({' '.join(spec.rule.choices)})" if spec.rule.choices else ""
            lines.append(f"  {f'{key}={spelled(spec.default)}':<34} {spec.rule.meaning}{choices}")
    return "\n".join(lines)


def settings_page() -> str:
    lines = [_PAGE]
    for title, specs in _sections():
        lines += [f"## {title}", "", "| Key | Default | Values | Meaning |", "|---|---|---|---|"]
        for key, spec in specs.items():
            meaning = spec.rule.meaning.replace("*", r"\*")
            lines.append(f"| `{key}` | `{spelled(spec.default)}` | {_allowed(spec)} | {meaning} |")
        lines.append("")
    return "\n".join(lines)


def _sections() -> Iterator[tuple[str, dict[str, Spec]]]:
    yield "The batch", BatchOptions.specs() | CommandOptions.specs() | ClusterOptions.specs()
    yield "Every run", COMMON
    yield "Tuning", TuneOptions.specs()
    yield "Your own table", TableSettings.specs()
    for name in BUILT_IN:
        yield f"`method={name}`", find_method(name).settings.specs()
    yield "`method=package.Regressor`", ImportedSettings.specs()


def _allowed(spec: Spec) -> str:
    low, high = spec.rule.low, spec.rule.high
    if spec.rule.choices:
        return f"{'any' if spec.kind is tuple else 'one'} of `{' '.join(spec.rule.choices)}`"
    if high < math.inf:
        return f"{low:g} to {high:g}"
    if low > -math.inf:
        return f"from {low:g}"
    return {bool: "`true`, `false`", str: "text", tuple: "a list"}.get(spec.kind, "a number")


if __name__ == "__main__":
    print(settings_page(), end="")
