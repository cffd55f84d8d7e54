"""A problem: the rows that each run gets, what counts as success, and what others have published on it."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from dataclasses import asdict, dataclass, replace
from functools import cached_property, partial
from hashlib import sha256
from typing import Any, Literal, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from hgsfi_dist.data.dataset import Dataset, Heading
from hgsfi_dist.data.disturbance import UNDISTURBED, Disturbance
from hgsfi_dist.data.identity import identity
from hgsfi_dist.data.measures import Measures
from hgsfi_dist.data.reading.settings import MAX_REPEATS
from hgsfi_dist.data.splits import folds_of, stacked
from hgsfi_dist.errors import InputError
from hgsfi_dist.expression.parsing import parse
from hgsfi_dist.expression.tree import Floats, Ints, Tree
from hgsfi_dist.expression.values import values_of

# Keeps the data's random numbers apart from those of a search that has the same seed.
_DATA_STREAM = 0xDA7A


@dataclass(frozen=True)
class Criterion:
    """A run succeeds when this measure of its formula, on clean training targets, reaches the threshold."""

    measure: Literal["test_value", "dead_zone_fitness", "r2"]
    threshold: float
    dead_zone: float = 0.0

    def score(self, measures: Measures) -> float:
        if self.measure == "dead_zone_fitness":
            return measures.dead_zone_fitness(self.dead_zone)
        return measures.r2 if self.measure == "r2" else measures.test_value


@dataclass(frozen=True)
class Truth:
    formula: str
    names: tuple[str, ...]
    ranges: tuple[tuple[float, float], ...]  # low and high of each input
    log_uniform: tuple[str, ...] = ()  # inputs with as many points in each decade
    either_sign: tuple[str, ...] = ()  # inputs whose range is that of their size

    @cached_property
    def tree(self) -> Tree:
        return parse(self.formula, self.names)

    def draw(self, count: int, random: np.random.Generator, extension: float = 0.0) -> Floats:
        """Random points, with each range extended upward by this share of its width."""
        ends = np.array(self.ranges, float).T
        ends[1] += extension * (ends[1] - ends[0])
        logged, signed = np.isin(self.names, self.log_uniform), np.isin(self.names, self.either_sign)
        ends[:, logged] = np.log(ends[:, logged])
        points = random.uniform(ends[0], ends[1], (count, len(self.names)))
        points[:, logged] = np.exp(points[:, logged])
        points[:, signed] *= random.choice([-1.0, 1.0], (count, len(self.either_sign)))
        return points


@dataclass(frozen=True)
class Figures:
    """One published row, for one method with or without LM. Rates are shares from 0 to 1."""

    method: str
    lm: bool
    tables: tuple[int, ...]  # the source's tables of success rates that show this row
    correct_tables: tuple[int, ...]  # and its tables of correct models
    runs: int
    success_rate: float
    mean_generations: float | None  # of successful runs
    cpu_minutes: float
    test_value_of_successes: float | None
    test_value_of_all: float
    r2_of_successes: float | None
    correct_rate: float


@dataclass(frozen=True)
class Published:
    source: str = ""
    formula: str | None = None
    note: str = ""  # printed under the formula
    figures: tuple[Figures, ...] = ()

    @classmethod
    def of(cls, figures: Iterable[Any] = (), **texts: Any) -> Self:
        """From JSON or YAML, where each row of figures is a mapping."""
        return cls(**texts, figures=tuple(Figures(**_with_tuples(row)) for row in figures))


class Sample(NamedTuple):
    train: Dataset
    held_out: Dataset | None
    clean_target: Floats  # of the training rows, before noise
    data_id: str


@dataclass(frozen=True, eq=False, kw_only=True)
class Problem(ABC):
    name: str
    target_name: str = "y"
    truth: Truth | None = None
    criterion: Criterion | None = None
    published: Published = Published()
    in_suite: bool = True  # false for a user's table, whose file name must not change its results
    merged: bool = False  # searched as the estimator searches: on `train.merged()`, first from the base seed itself

    @property
    @abstractmethod
    def names(self) -> tuple[str, ...]:
        """The inputs, as formulas spell them."""

    @property
    @abstractmethod
    def n_rows(self) -> int:
        """Training rows."""

    @abstractmethod
    def data_id(self, seed: int, disturbance: Disturbance = UNDISTURBED) -> str: ...

    @abstractmethod
    def sample(self, seed: int, disturbance: Disturbance = UNDISTURBED) -> Sample: ...

    def seed_of(self, run: int, seeds: Callable[[int], int]) -> int:
        """Of a cell's run, given the cell's sequence of seeds."""
        return seeds(run)

    def place_of(self, run: int) -> tuple[int, int]:
        """A cell's run as its number among the runs of its split, and the number of that split."""
        return run, 0

    @property
    def seed_name(self) -> str:
        return self.name if self.in_suite else ""

    @cached_property
    def problem_id(self) -> str:
        """The same for all runs of a problem, and new when its data or its criterion changes."""
        criterion = self.criterion and asdict(self.criterion)
        return identity(self.seed_name, self.data_id(0), criterion, *["merged"] * self.merged, *self._validation)

    @property
    def _validation(self) -> tuple[Any, ...]:
        return ()

    def recipe(self) -> dict[str, Any]:
        """JSON for `from_recipe`."""
        return {
            "name": self.name,
            "target_name": self.target_name,
            "truth": self.truth and asdict(self.truth),
            "criterion": self.criterion and asdict(self.criterion),
            "published": asdict(self.published),
            "in_suite": self.in_suite,
            **({"merged": True} if self.merged else {}),
        }


@dataclass(frozen=True, eq=False, kw_only=True)
class GeneratedProblem(Problem):
    """Rows made from a formula. Random points come with as many again held out; a grid comes with none."""

    truth: Truth
    points: int
    grid: bool = False

    @property
    def names(self) -> tuple[str, ...]:
        return self.truth.names

    @property
    def n_rows(self) -> int:
        return self.points

    def data_id(self, seed: int, disturbance: Disturbance = UNDISTURBED) -> str:
        draw = (seed, *disturbance.identity_parts()) if disturbance.changed() or not self.grid else None
        truth = self.truth
        sampling = (truth.log_uniform, truth.either_sign) if truth.log_uniform or truth.either_sign else ()
        return identity(truth.formula, self.names, truth.ranges, self.points, self.grid, draw, *sampling)

    def sample(self, seed: int, disturbance: Disturbance = UNDISTURBED) -> Sample:
        random = np.random.default_rng([seed, _DATA_STREAM])
        inputs = self._inputs(random)
        clean = values_of(self.truth.tree, inputs)
        if not np.isfinite(clean).all():
            point = zip(self.names, inputs[np.isfinite(clean).argmin()], strict=True)
            where = ", ".join(f"{name} = {value:g}" for name, value in point)
            raise InputError(f"the formula of problem {self.name} is not finite at {where}")
        train, held_out = np.split(np.arange(len(clean)), [self.points])
        target = disturbance.applied(clean, self.points, random)
        rows = Dataset(self.names, inputs, target, heading=Heading(self.names, self.target_name))
        return Sample(
            rows.take(train), None if self.grid else rows.take(held_out), clean[train], self.data_id(seed, disturbance)
        )

    def _inputs(self, random: np.random.Generator) -> Floats:
        if not self.grid:
            return self.truth.draw(2 * self.points, random)
        # The thesis leaves out the upper end of the range.
        low, high = np.array(self.truth.ranges).T
        grid: Floats = low + np.arange(self.points)[:, None] * (high - low) / self.points
        return grid

    def recipe(self) -> dict[str, Any]:
        return {**super().recipe(), "points": self.points, "grid": self.grid}


@dataclass(frozen=True, eq=False, kw_only=True)
class TableProblem(Problem):
    """Measured rows, the same for every run. The recipe names them by `data_id`; the folder keeps them."""

    train: Dataset
    held_out: Dataset | None = None
    columns: tuple[str, ...] = ()  # the inputs as the user's file spells them
    precision_column: str | None = None  # the one with the weights, or with σ
    folds: int = 0  # if any, each run cross-validates its search
    fold_seed: int = 0
    refitted: bool = False  # the answer's constants are fitted again, with the held-out rows too
    row_numbers: Ints | None = None  # of `all_rows` in the user's file; the folder keeps them apart from the recipe

    @cached_property
    def fold_of_rows(self) -> Ints:
        return folds_of(self.train, self.folds, self.fold_seed)

    @cached_property
    def all_rows(self) -> Dataset:
        """The training rows, and then the held-out ones."""
        return stacked(self.train, self.held_out)

    @property
    def _validation(self) -> tuple[Any, ...]:
        return (self.folds, self.fold_seed) if self.folds else ()

    @property
    def names(self) -> tuple[str, ...]:
        return self.train.names

    @property
    def n_rows(self) -> int:
        return len(self.train)

    @cached_property
    def _data_id(self) -> str:
        parts = [part for part in (self.train, self.held_out) if part is not None]
        rows = [(part.inputs, part.target, part.weights) for part in parts]
        train, stated = self.train, list[Any]()
        if train.groups is not None:
            stated += ["groups", train.heading.group_labels, [part.groups for part in parts]]
        if train.units is not None:
            stated += ["units", train.units, train.heading.target_unit]
        return identity(self.names, rows, *["known_errors"] * train.known_errors, *stated)

    def data_id(self, seed: int, disturbance: Disturbance = UNDISTURBED) -> str:
        return self._data_id

    def sample(self, seed: int, disturbance: Disturbance = UNDISTURBED) -> Sample:
        return Sample(self.train, self.held_out, self.train.target, self._data_id)

    def recipe(self) -> dict[str, Any]:
        own: dict[str, Any] = {"names": self.names, "columns": self.columns, "data_id": self._data_id}
        own |= {
            key: value
            for key in ("precision_column", "folds", "fold_seed", "refitted")
            if (value := getattr(self, key))
        }
        own |= {"heading": self.train.heading._asdict()} | ({"units": self.train.units} if self.train.units else {})
        return super().recipe() | own | ({"known_errors": True} if self.train.known_errors else {})


class Split(NamedTuple):
    """Which of a table's rows are held out, at a bit for each."""

    bits: bytes
    rows: int

    @classmethod
    def of(cls, held_out: NDArray[np.bool_]) -> Self:
        return cls(np.packbits(held_out).tobytes(), len(held_out))

    @property
    def held_out(self) -> NDArray[np.bool_]:
        return np.unpackbits(np.frombuffer(self.bits, np.uint8), count=self.rows).astype(np.bool_)


@dataclass(frozen=True, eq=False, kw_only=True)
class StudyTable(TableProblem):
    """A table with a split for each repeat. `train` and `held_out` are those of the first.

    The last bits of a run's seed are its repeat, so that the seed alone gives its rows, as for a generated problem.
    The number of repeats is no part of the identity, so a study can grow.
    """

    repeats: int = 1
    split_rule: str = ""  # stands for the settings that made the splits
    splits: tuple[Split, ...] = ()  # of `all_rows`, from repeat 1 on; none if the test rows are fixed

    def seed_of(self, run: int, seeds: Callable[[int], int]) -> int:
        number, repeat = self.place_of(run)
        return seeds(number) * MAX_REPEATS + repeat

    def place_of(self, run: int) -> tuple[int, int]:
        return divmod(run, self.repeats)

    @property
    def _validation(self) -> tuple[Any, ...]:
        return self.split_rule, self.truth and self.truth.formula

    @cached_property
    def _later_ids(self) -> tuple[str, ...]:
        return tuple(identity(self._data_id, sha256(split.bits).hexdigest()) for split in self.splits)

    def data_id(self, seed: int, disturbance: Disturbance = UNDISTURBED) -> str:
        repeat = seed % MAX_REPEATS
        return self._later_ids[repeat - 1] if repeat and self.splits else self._data_id

    def sample(self, seed: int, disturbance: Disturbance = UNDISTURBED) -> Sample:
        train, held_out = self.train, self.held_out
        if (repeat := seed % MAX_REPEATS) and self.splits:
            rows, marks = stacked(train, held_out), self.splits[repeat - 1].held_out
            train, held_out = rows.take(np.flatnonzero(~marks)), rows.take(np.flatnonzero(marks))
        clean = values_of(self.truth.tree, train.inputs) if self.truth else train.target
        return Sample(train, held_out, clean, self.data_id(seed))

    def recipe(self) -> dict[str, Any]:
        return super().recipe() | {"repeats": self.repeats, "split_rule": self.split_rule}


# Gives the training and held-out rows of a stored table, from its data_id and the names of its inputs.
RowLoader = Callable[[str, tuple[str, ...]], tuple[Dataset, Dataset | None]]


def from_recipe(recipe: dict[str, Any], load_rows: RowLoader) -> Problem:
    """A study's table comes without its later splits."""
    given = _with_tuples(recipe)
    given["published"] = Published.of(**given["published"])
    given["truth"] = given["truth"] and Truth(**given["truth"])
    given["criterion"] = given["criterion"] and Criterion(**given["criterion"])
    if "data_id" not in given:
        return GeneratedProblem(**given)
    train, held_out = load_rows(given.pop("data_id"), given.pop("names"))
    heading = Heading(**given.pop("heading", {"labels": given["columns"], "target": given["target_name"]}))
    marked = partial(
        replace, known_errors=given.pop("known_errors", False), units=given.pop("units", None), heading=heading
    )
    kind = StudyTable if "split_rule" in given else TableProblem
    return kind(**given, train=marked(train), held_out=None if held_out is None else marked(held_out))


def _with_tuples(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _with_tuples(entry) for key, entry in value.items()}
    return tuple(map(_with_tuples, value)) if isinstance(value, list | tuple) else value
