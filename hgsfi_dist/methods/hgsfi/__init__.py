"""Jiang's hierarchical genetic system for function identification (1991). docs/hgsfi.md describes it."""

from hgsfi_dist.errors import InputError
from hgsfi_dist.expression.parsing import parse
from hgsfi_dist.expression.tree import depth
from hgsfi_dist.methods.hgsfi.settings import HgsfiSettings
from hgsfi_dist.methods.protocol import Method


def _check(settings: HgsfiSettings, names: tuple[str, ...]) -> None:
    for number, formula in enumerate(settings.start_formulas, 1):
        if (levels := depth(parse(formula, names))) > settings.max_depth:
            raise InputError(f"start formula {number} has {levels} levels; raise ga.max_depth to use it")


METHOD = Method(
    "hgsfi",
    "1",
    HgsfiSettings,
    f"{__name__}.search",
    # Equation 3.3 divides by the sum of abs(y), so a constant passes it on pressures of 101325 ± 200.
    table_defaults={"ga.convergence": None},
    check=_check,
    convergence_key="ga.convergence",
    untimed=True,
    stopping_keys=("ga.generations", "ga.convergence"),
)
