"""Scratch memory for the kernels: one record for each thread, passed as a single pointer."""

import threading
from typing import Any, TypeAlias

import numpy as np

from hgsfi_dist.expression.primitives import Op
from hgsfi_dist.expression.tree import MAX_NODES, Tree
from hgsfi_dist.kernels.compiled import array_of, kernel
from hgsfi_dist.kernels.rows import LANES, aligned_zeros

BLOCK = 128  # rows evaluated at a time, so that a tree's strips stay in the first-level cache
RESIDENT = 2**22  # nodes times rows up to which a fit keeps all values; reading them back beats computing them
MAX_CONSTANTS = MAX_NODES  # half for named constants, half for the rest
TILE = 3  # the normal equations are summed in tiles, which may overhang by this much

Workspace: TypeAlias = Any

_CONSTANT, _VARIABLE = int(Op.CONSTANT), int(Op.VARIABLE)

_PER_NODE = ("values", "step", "moves", "slopes", "adjoint", "live", "linear")
# Unsigned, so that Numba does not test each use for wrapping around from the end.
_INDICES = ("left", "column", "order", "live_order", "constant_nodes")
_PER_CONSTANT = ("constants", "trial", "shift", "scale", "damping", "pivots")
_SQUARE = (MAX_CONSTANTS + TILE) ** 2

# Fields that hold vectors come first, so that they stay aligned. Untouched pages cost nothing.
_WORKSPACE = np.dtype(
    [
        ("strips", "f8", (2 * RESIDENT + 4 * MAX_NODES * BLOCK,)),
        ("residuals", "f8", (BLOCK,)),
        ("row_scales", "f8", (BLOCK,)),
        ("uniform", "f8", (MAX_NODES, LANES)),
        *((name, "i8", (MAX_NODES,)) for name in _PER_NODE),
        *((name, "u4", (MAX_NODES,)) for name in _INDICES),
        *((name, "f8", (MAX_CONSTANTS,)) for name in _PER_CONSTANT),
        *((name, "i8", (MAX_CONSTANTS + TILE,)) for name in ("derivatives", "appearances", "is_linear")),
        *((name, "i8") for name in ("n_constants", "n_constant_nodes", "n_order", "n_live", "resident")),
        ("normal", "f8", (2, _SQUARE)),
        ("factor", "f8", (_SQUARE,)),
    ],
    align=True,
)
WORKSPACES = array_of(_WORKSPACE, writable=True)

_local = threading.local()


def workspace() -> Workspace:
    """This thread's workspace, as an array of one record."""
    if not hasattr(_local, "workspace"):
        _local.workspace = aligned_zeros(_WORKSPACE.itemsize // 8).view(_WORKSPACE)
    return _local.workspace


@kernel
def check_fits_workspace(tree: Tree, n_inputs: int) -> None:
    """The kernels work on raw addresses, so a tree that would take them out of bounds is stopped here."""
    if not 0 < len(tree) <= MAX_NODES:
        raise ValueError("a tree is empty, or has more nodes than the kernels hold")
    inputs_known = names_fit = True
    for i in range(len(tree)):
        op, slot = tree[i].op, tree[i].slot
        inputs_known &= (op != _VARIABLE) | (slot >= 0) & (slot < n_inputs)
        names_fit &= (op != _CONSTANT) | (slot < MAX_CONSTANTS // 2)
    if not inputs_known:
        raise ValueError("a tree uses an input that the table lacks")
    if not names_fit:
        raise ValueError("a tree has more named constants than the kernels hold")
