"""gplearn (Stephens). docs/methods.md says how it is set up."""

from dataclasses import dataclass

from hgsfi_dist.methods.peers import PeerSettings, peer_method
from hgsfi_dist.settings import setting


@dataclass(frozen=True)
class GplearnSettings(PeerSettings):
    parsimony: float = setting(0.001, "gplearn.parsimony", "Penalty for each node of a formula", low=0)


METHOD = peer_method("gplearn", "gplearn", GplearnSettings)
DIFFERENCES = (
    "fits no constants; minimises absolute errors, on one core; uses the protected primitives of hgsfi; "
    "stops early only on an exact fit; stops after 20 generations if it has no budget"
)
