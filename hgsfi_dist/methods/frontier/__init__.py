"""The method built to find the true formula. docs/frontier.md describes it."""

from hgsfi_dist.expression.parsing import parse
from hgsfi_dist.methods.frontier.settings import FrontierSettings
from hgsfi_dist.methods.protocol import Method


def _check(settings: FrontierSettings, names: tuple[str, ...]) -> None:
    for formula in settings.start_formulas:
        parse(formula, names)


METHOD = Method("frontier", "1", FrontierSettings, f"{__name__}.search", check=_check)
