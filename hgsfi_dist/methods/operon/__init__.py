"""Operon (Burlacu, Kronberger and Kommenda), through pyoperon. docs/methods.md says how it is set up."""

from dataclasses import dataclass

from hgsfi_dist.methods.peers import PeerSettings, peer_method, primitives_setting
from hgsfi_dist.settings import setting

# Operon's node type for each primitive of ours that it has.
NODE_TYPES = {
    **{"+": "Add", "-": "Sub", "*": "Mul", "/": "Div", "**": "Pow", "sq": "Square"},
    **{"arcsin": "Asin", "arccos": "Acos", "arctan": "Atan"},
    **{name: name.title() for name in ("sqrt", "exp", "log", "sin", "cos", "tan", "sinh", "cosh", "tanh", "abs")},
}


@dataclass(frozen=True)
class OperonSettings(PeerSettings):
    primitives: tuple[str, ...] = primitives_setting(NODE_TYPES)
    max_size: int = setting(40, "operon.max_size", "Most nodes in a formula, as Operon counts them", 3, 100)
    optimizer_iterations: int = setting(
        10, "operon.optimizer_iterations", "Levenberg-Marquardt iterations for each model", 0, 1000
    )


METHOD = peer_method("operon", "pyoperon", OperonSettings)
DIFFERENCES = (
    "computes in float32 on one core; adds a weight to each variable and a linear scaling, outside its size "
    "limit; has no neg, int, min, max, step or erf; takes weights as repeated rows; "
    "stops early only on an exact fit; stops after 100 generations if it has no budget"
)
