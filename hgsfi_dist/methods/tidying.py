"""A search's final tree, made as short as it can be without becoming another model."""

from collections.abc import Collection

import numpy as np

from hgsfi_dist.expression.primitives import Op
from hgsfi_dist.expression.simplify import simplify
from hgsfi_dist.expression.terms import ALL_OPS
from hgsfi_dist.expression.tree import Floats, Tree
from hgsfi_dist.expression.values import drop_idle_protection
from hgsfi_dist.kernels.predict import predict

_ROUNDING = 1e-10  # as a share of the largest prediction


def tidied(tree: Tree, inputs: Floats, ops: Collection[Op] = ALL_OPS) -> Tree:
    plain = drop_idle_protection(tree, inputs)
    return if_same(simplify(plain, ops=ops), plain, inputs)


@np.errstate(all="ignore")
def if_same(rewritten: Tree, tree: Tree, inputs: Floats) -> Tree:
    """Algebra would change a tree that lives on its rounding, as (x + 1e17) - 1e17 does; that one is kept."""
    values = predict(tree, inputs)
    return rewritten if np.abs(predict(rewritten, inputs) - values).max() <= _ROUNDING * np.abs(values).max() else tree
