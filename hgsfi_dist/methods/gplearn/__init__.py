"""gplearn (Stephens). docs/methods.md says how it is set up."""

from dataclasses import dataclass

from hgsfi_dist.expression.primitives import BY_NAME
from hgsfi_dist.methods.peers import PeerSettings, check_peer, installed_version, primitives_setting
from hgsfi_dist.methods.protocol import Method
from hgsfi_dist.methods.settings import setting


@dataclass(frozen=True)
class GplearnSettings(PeerSettings):
    # gplearn takes its user's functions, so it has all of ours.
    primitives: tuple[str, ...] = primitives_setting(BY_NAME)
    parsimony: float = setting(0.001, "gplearn.parsimony", "Penalty for each node of a formula", low=0)


def _check(settings: GplearnSettings, names: tuple[str, ...]) -> None:
    check_peer("gplearn", "gplearn", settings.primitives)


METHOD = Method(
    "gplearn", f"1+{installed_version('gplearn')}", GplearnSettings, f"{__name__}.search", check=_check
)
DIFFERENCES = (
    "fits no constants; minimises absolute errors, on one core; uses the protected primitives of hgsfi; "
    "stops early only on an exact fit; stops after 20 generations if it has no budget"
)
