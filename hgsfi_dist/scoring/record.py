"""What a finished run reports. The fields of `RunRow` and `FrontRow` are columns of runs/ and fronts/.

None stands for a figure that does not apply, or is not finite.
"""

from dataclasses import dataclass
from typing import Any

from numpy.typing import NDArray


@dataclass(frozen=True)
class RunRow:
    formula: str | None  # a baseline has none, and none of the model's columns
    size: int | None
    stop_reason: str
    generations: int  # the initial one counts as 1
    evaluations: int
    cpu_seconds: float
    fitness: float | None  # by the method's own measure

    success: bool | None
    criterion: str | None  # the measure that decides `success`: test_value, r2 or dead_zone_fitness
    criterion_threshold: float | None
    criterion_value: float | None  # on clean targets
    generations_at_success: int | None  # these three are None unless the run succeeded
    evaluations_at_success: int | None
    cpu_seconds_at_success: float | None
    correct: bool | None
    thesis_correct: bool | None  # the judge's verdict with a constant term forgiven and R² above 0.999999

    # On the training rows, weighted if they have weights. With the sums, they make up Figures 19 to 25.
    test_value: float | None
    r2: float | None
    rmse: float | None
    largest_error: float | None
    dead_zone_fitness: float | None
    points: int
    ss_residual: float | None
    ss_uncorrected: float | None
    ss_corrected: float | None
    sum_abs_residual: float | None
    sum_abs_target: float | None

    held_out_r2: float | None
    held_out_rmse: float | None

    # The model. The lists have one entry for each fitted constant, from left to right.
    description_length: float | None  # in nats, on all training rows
    form: str | None  # the formula with its fitted constants by name
    constant_names: tuple[str, ...] | None
    constants: tuple[float, ...] | None
    standard_errors: tuple[float, ...] | None  # infinite if undetermined; NaN if no rows are left to tell
    undetermined: tuple[int, ...] | None  # positions in `constants` of those that the data cannot determine
    covariance: tuple[float, ...] | None  # row by row
    noise_model: str | None
    noise_parameters: str | None  # JSON
    wild_rows: tuple[int, ...] | None  # positions of the training rows that the fit set aside
    degrees_of_freedom: float | None  # observations kept, less the constants that they determine
    typical_precision: float | None  # of a row: one over the mean of 1/weight, or of σ²
    group_constants: str | None  # JSON: each group's constants; `constants` then has the typical ones
    definitions: tuple[str, ...] | None  # of the user's functions
    constant_units: tuple[str, ...] | None  # empty where a column's unknown unit decides it
    contradiction: str | None  # what the rows say against the constraints

    # The answer, on a user's table.
    fold_formulas: tuple[str, ...] | None = None  # if cross-validated, the held-out scores are theirs
    unseen_predictions: tuple[float, ...] | None = None  # with groups: for the held-out rows, or for all by folds
    final_formula: str | None = None  # the same form with constants from the held-out rows too, if they were refitted
    alternatives: str | None = None  # JSON: the answer and its rivals, each with the model's columns, r2 and rmse


@dataclass(frozen=True)
class FrontRow:
    formula: str
    size: int
    chosen: bool  # this is the run's formula
    form: str
    constants: tuple[float, ...]
    description_length: float | None
    test_value: float | None
    r2: float | None
    rmse: float | None
    held_out_r2: float | None
    held_out_rmse: float | None


@dataclass(frozen=True, eq=False)
class RunResult:
    row: RunRow
    history: NDArray[Any]  # of the `dtype` of the method's history
    front: tuple[FrontRow, ...]  # smallest first
