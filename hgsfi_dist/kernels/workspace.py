"""Scratch memory for the kernels: one record for each thread, passed as a single pointer."""

import threading
from typing import Any, TypeAlias

import numpy as np

from hgsfi_dist.expression.primitives import Op
from hgsfi_dist.expression.tree import MAX_NODES, Tree
from hgsfi_dist.kernels.compiled import array_of, kernel
from hgsfi_dist.kernels.rows import LANES, aligned_zeros

BLOCK = 128  # rows evaluated at a time, so that a tree's strips stay in the first-level cache
RESIDENT = 2**18  # nodes times rows up to which all values are kept, in about a second-level cache
MAX_CONSTANTS = MAX_NODES  # half for named constants, half for the rest
TILE = 3  # the normal equations are summed in tiles, which may overhang by this much

Workspace: TypeAlias = Any

_CONSTANT, _VARIABLE = int(Op.CONSTANT), int(Op.VARIABLE)

_PER_NODE = ("values", "step", "moves", "adjoint", "left", "column", "live", "linear", "order", "live_order")
_PER_CONSTANT = ("constants", "trial", "shift", "scale", "damping", "pivots")
_SQUARE = (MAX_CONSTANTS + TILE) ** 2

# Fields that hold vectors come first, so that they stay aligned. Untouched pages cost nothing.
_WORKSPACE = np.dtype(
    [
        ("strips", "f8", (RESIDENT + 3 * MAX_NODES * BLOCK,)),
        ("residuals", "f8", (BLOCK,)),
        ("row_scales", "f8", (BLOCK,)),
        ("uniform", "f8", (MAX_NODES, LANES)),
        *((name, "i8", (MAX_NODES,)) for name in (*_PER_NODE, "constant_nodes")),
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
    for i in range(len(tree)):
        if tree[i].op == _VARIABLE and not 0 <= tree[i].slot < n_inputs:
            raise ValueError("a tree uses an input that the table lacks")
        if tree[i].op == _CONSTANT and tree[i].slot >= MAX_CONSTANTS // 2:
            raise ValueError("a tree has more named constants than the kernels hold")
