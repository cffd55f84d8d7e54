"""`python -m benchmarks.knowledge PART...`: what each kind of knowledge is worth to `frontier`.

Limits are on CPU time. The parts are units, few_rows, templates, constraints and groups.
"""

import re
import time
import warnings
import zlib
from argparse import ArgumentParser
from concurrent.futures import ProcessPoolExecutor
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import product
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from benchmarks.recovery.cases import SHARED, cases_of
from hgsfi_dist import InputError, SymbolicRegressor
from hgsfi_dist.data.dataset import Dataset
from hgsfi_dist.data.disturbance import Disturbance
from hgsfi_dist.expression.parsing import parse
from hgsfi_dist.expression.printing import spell
from hgsfi_dist.expression.terms import size
from hgsfi_dist.expression.tree import flatten, nest, variable
from hgsfi_dist.expression.values import values_of
from hgsfi_dist.fitting.parts import columns_in
from hgsfi_dist.knowledge.constraints import Constraints
from hgsfi_dist.knowledge.proof import obeys
from hgsfi_dist.methods import meter
from hgsfi_dist.planning.suites import load_problems
from hgsfi_dist.scoring.judge import judge

_BASES = {"m": "m", "s": "s", "kg": "kg", "T": "K", "V": "V"}


class _Law(NamedTuple):
    name: str  # its set, a slash, and its name there
    law: np.ndarray


def _fit(flags, inputs, target, **knowledge):
    meter.time = type("Clock", (), {"perf_counter": time.process_time, "thread_time": time.thread_time})
    with warnings.catch_warnings(action="ignore"):
        return SymbolicRegressor(max_seconds=flags.seconds, random_state=flags.draw, **knowledge).fit(inputs, target)


def _random(name, flags):
    return np.random.default_rng([zlib.crc32(name.encode()), flags.draw])


def _feynman_units(problem):
    table = pd.read_csv(SHARED / "feynman/units.csv", encoding="utf-8-sig").dropna(subset="Variable")
    powers = table.drop_duplicates("Variable").set_index("Variable")[list(_BASES)]
    equations = pd.read_csv(SHARED / "feynman/FeynmanEquations.csv", encoding="utf-8-sig").set_index("Filename")
    row = equations.loc[problem.name]
    symbols = [*row.filter(regex=r"v\d+_name").dropna(), row["Output"]]
    units = (
        "*".join(f"{_BASES[base]}^{power:g}" for base, power in powers.loc[symbol].items() if power) or "1"
        for symbol in symbols
    )
    return dict(zip([*problem.names, "target"], units, strict=True))


def _with_units(rows, noise, both, flags, problem):
    random = _random(problem.name, flags)
    clean = problem.sample(int(random.integers(2**31))).train.take(np.arange(rows))
    observed = replace(clean, target=Disturbance(noise).applied(clean.target, rows, random))
    frame, target, found = (
        pd.DataFrame(clean.inputs, columns=clean.names),
        pd.Series(observed.target, name="target"),
        {},
    )
    for arm, units in [("with", _feynman_units(problem)), ("without", None)][: 1 + both]:
        formula = (model := _fit(flags, frame, target, units=units)).formula_
        found[f"{arm}_models"] = model.n_evaluations_
        found |= {
            arm: judge(parse(formula, clean.names), problem.truth, clean, observed).correct,
            f"{arm}_formula": formula,
        }
    return {"name": problem.name, **found}


def units(flags, pool):
    """Feynman's equations on 200 clean rows."""
    return pool(partial(_with_units, 200, 0.0, False, flags), load_problems("feynman"))


def few_rows(flags, pool):
    """The same on 20 rows, with noise of 3% of the root mean square, with and without their units."""
    return pool(partial(_with_units, 20, 0.03, True, flags), load_problems("feynman"))


def outer_shape(tree, names, share):
    """Its outermost operations, down to parts of at most this share of its nodes. Each part is a hole in its inputs."""
    holes = {}

    def cut(part):
        columns = columns_in(part)
        if not (part.operands and columns):
            return part
        if size(part) > share * len(tree):
            return part._replace(operands=tuple(map(cut, part.operands)))
        holes.setdefault(part, f"hole{len(holes) + 1}({', '.join(names[column] for column in columns)})")
        return variable(len(names) + list(holes).index(part))

    return spell(flatten(cut(nest(tree))), [*names, *holes.values()])


def _with_template(flags, case):
    suite, name = case.name.split("/")
    found = next(one for one in cases_of(suite, flags.draw) if one.name == name)
    frame, names = found.inputs, list(found.inputs)
    row = {"name": case.name, "missed": not found.score(_fit(flags, frame, found.target).formula_)["found"]}
    for arm, share in ("two_thirds", 2 / 3), ("half", 1 / 2):
        row[arm] = False
        if row["missed"]:
            template = outer_shape(case.law, names, share)
            formula = _fit(flags, frame, found.target, template=template).formula_
            row |= {arm: found.score(formula)["found"], f"{arm}_template": template, f"{arm}_formula": formula}
    return row


def templates(flags, pool):
    """Each clean law of `harder` and `lsr_transform` that the plain search misses is tried in its outer shape."""
    laws = [_Law(f"harder:clean/{problem.name}", problem.truth.tree) for problem in load_problems("harder")]
    laws += [_Law(f"lsr_transform/{case.name}", case.score.args[0]) for case in cases_of("lsr_transform", flags.draw)]
    return pool(partial(_with_template, flags), laws)


def _true_constraints(law, data, ranges, values):
    """Its shapes and its sign; and those with its range, rounded outward, and its values where an input is 0."""
    domain = [f"domain({name}, {low}, {high})" for name, (low, high) in zip(data.names, ranges, strict=True)]

    def proved(given, tried):
        return given + [text for text in tried if obeys(law, Constraints.read([*given, text], data))]

    tried = [f"{shape}({name})" for name in data.names for shape in ("increasing", "decreasing", "convex", "concave")]
    shapes = proved(domain, [*tried, "between(0, inf)", "between(-inf, 0)"])
    step = 10 ** np.floor(np.log10(np.ptp(values)))
    more = proved(
        domain, [f"between({np.floor(values.min() / step) * step:g}, {np.ceil(values.max() / step) * step:g})"]
    )
    for column, name in enumerate(data.names):
        at_zero = values_of(law, data.inputs * (np.arange(len(data.names)) != column))
        anchored = [*shapes, *more[len(domain) :], f"at({name}=0) == {at_zero[0]!s}"]
        if np.isfinite(at_zero).all() and not np.ptp(at_zero):
            with suppress(InputError):
                more += anchored[-1:] * obeys(law, Constraints.read(anchored, data))
    return shapes, shapes + more[len(domain) :]


def _beyond(flags, problem):
    random, law, (low, high) = _random(problem.name, flags), problem.truth.tree, np.array(problem.truth.ranges).T
    inputs, shares = low + random.random((30, len(low))) * (high - low) / 2, random.random((2000, len(low)))
    beyond = low + shares[(shares > 0.5).any(axis=1)] * (high - low)
    target = Disturbance(0.03).applied(values_of(law, inputs), 30, random)
    truth, frame, errors = values_of(law, beyond), pd.DataFrame(inputs, columns=problem.names), {}
    corners = np.array(list(product(*problem.truth.ranges)))
    values = np.concatenate([truth, values_of(law, np.vstack([inputs, corners]))])
    shapes, every = _true_constraints(law, Dataset(problem.names, inputs, target), problem.truth.ranges, values)
    for arm, given in ("all", every), ("shapes", shapes), ("none", None):
        model = _fit(flags, frame, target, constraints=given)
        misses = np.nan_to_num(model.predict(pd.DataFrame(beyond, columns=problem.names)) - truth, nan=1e100)
        errors |= {
            arm: np.sqrt(np.mean(misses.clip(-1e100, 1e100) ** 2)) / truth.std(),
            f"{arm}_formula": model.display_,
        }
    return {"name": problem.name, **errors, "constraints": " ".join(every[len(low) :])}


def constraints(flags, pool):
    """30 rows from the lower half of each range, with 3% noise. The error is the RMSE on the rest, over its spread.

    The constraints are those that the law can be proved to obey on its whole ranges.
    """
    problems = load_problems(flags.suite)
    return pool(
        partial(_beyond, flags), [one for one in problems if not (one.truth.log_uniform or one.truth.either_sign)]
    )


def groups(flags, pool):
    """a*exp(-k*t) + 0.3 with its own a and k in each group of 20 rows, and 20,000 models: the CPU time of `fit`."""
    for count in 10, 10, 100, 1000, 10_000:
        random, labels = np.random.default_rng(count), np.arange(count).repeat(20)
        a, k, t = random.uniform(2, 6, count), random.uniform(0.5, 1.5, count), random.uniform(0, 5, len(labels))
        target = a[labels] * np.exp(-k[labels] * t) + 0.3 + random.normal(0, 0.03, len(t))
        model = SymbolicRegressor(group="subject", max_seconds=None, max_evaluations=20_000, random_state=flags.draw)
        started = time.process_time()
        model.fit(pd.DataFrame({"t": t, "subject": labels}), target)
        print(f"{count:,} groups: {time.process_time() - started:.1f} s, {model.display_}", flush=True)
    return []


def main():
    parser = ArgumentParser(description=__doc__)
    parts = {part.__name__: part for part in (units, few_rows, templates, constraints, groups)}
    parser.add_argument("parts", nargs="+", choices=parts)
    parser.add_argument("--seconds", type=float, default=10)
    parser.add_argument("--draw", type=int, default=0, help="other rows and seeds")
    parser.add_argument("--suite", default="unseen", help="for constraints")
    parser.add_argument("--only", default="", help="a regular expression for the laws' names")
    parser.add_argument("--cores", type=int)
    parser.add_argument("--out", type=Path, help="a folder for every formula")
    flags = parser.parse_args()
    with ProcessPoolExecutor(flags.cores) as processes:

        def pool(work, laws):
            return processes.map(work, [law for law in laws if re.search(flags.only, law.name)])

        for name in flags.parts:
            runs = pd.DataFrame(parts[name](flags, pool))
            if flags.out:
                flags.out.mkdir(parents=True, exist_ok=True)
                runs.to_csv(flags.out / f"{name}-{flags.draw}.csv", index=False)
            figures = [f"{column} {runs[column].sum()}" for column in runs.select_dtypes(bool)]
            figures += [f"median {column} {runs[column].median():.4f}" for column in runs.select_dtypes(float)]
            print(f"{name}, {len(runs)} laws: {', '.join(figures)}" * bool(figures), flush=True)


if __name__ == "__main__":
    main()
