"""Maust and Klein's method: one shape for each input, blended between the corners of the inputs' box."""

from hgsfi_dist.errors import InputError
from hgsfi_dist.methods.miso.settings import MisoSettings
from hgsfi_dist.methods.protocol import Method

# A formula spells out 2**n - 1 shapes, and must stay within the limit on a formula's nodes.
MAX_INPUTS = 5


def _check(settings: MisoSettings, names: tuple[str, ...]) -> None:
    if len(names) > MAX_INPUTS:
        raise InputError(
            f"miso takes at most {MAX_INPUTS} inputs, not {len(names)}: choose fewer, or use method frontier"
        )
    for key, chosen in (("reversed_inputs", settings.reversed_inputs), ("scaled_inputs", settings.scaled_inputs)):
        if unknown := [name for name in chosen if name not in names]:
            raise InputError(f"miso.{key} names {unknown[0]!r}, but the inputs are {', '.join(names)}")


METHOD = Method("miso", "1", MisoSettings, f"{__name__}.search", {"miso.corner_step": None}, _check, untimed=True)
