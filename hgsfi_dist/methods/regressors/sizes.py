"""A fitted regressor's size in nodes, to set beside a formula's."""

from typing import Any

import numpy as np


def size_of(model: Any) -> int | None:
    """None unless it is linear or made of trees."""
    if hasattr(model, "tree_"):
        return int(model.tree_.node_count)
    if hasattr(model, "_predictors"):  # histogram boosting has no public view of its trees
        return sum(len(tree.nodes) for (tree,) in model._predictors)
    if hasattr(model, "estimators_"):
        members = model.estimators_
        sizes = [size_of(member) for member in (members.flat if isinstance(members, np.ndarray) else members)]
        return sum(size or 0 for size in sizes) if all(sizes) else None
    if hasattr(model, "coef_"):  # as c + c*a + c*b + ...
        return 1 + 4 * int(np.count_nonzero(model.coef_))
    return None
