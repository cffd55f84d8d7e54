"""The formula of a regressor that has one, as our tree."""

from typing import Any

import numpy as np

from hgsfi_dist.data.dataset import Dataset
from hgsfi_dist.errors import InputError
from hgsfi_dist.expression.parsing import parse
from hgsfi_dist.expression.tree import Tree
from hgsfi_dist.expression.values import freed_for, values_of
from hgsfi_dist.methods.tidying import tidied

_AGREEMENT = 1e-3  # of the target's largest value: it may predict in float32, and print few digits


@np.errstate(all="ignore")
def formula_of(model: Any, data: Dataset) -> Tree:
    """`sympy()` gives an expression or its text, in x0, x1, ... as scikit-learn names unnamed columns."""
    names = [f"x{column}" for column in range(len(data.names))]
    tree = parse(_text(model.sympy()), names)
    gap = np.abs(values_of(tree, data.inputs) - np.ravel(model.predict(data.inputs))).max()
    if not gap <= _AGREEMENT * np.abs(data.target).max():
        raise InputError(f"the regressor's sympy() is not its model: it differs from predict by {gap:.3g}")
    return tidied(freed_for(tree, data.inputs), data.inputs)


def _text(expression: Any) -> str:
    if isinstance(expression, str):
        return expression
    from sympy.printing.str import StrPrinter

    class Printer(StrPrinter):  # type: ignore[misc]
        def _print_Float(self, number: Any) -> str:
            return repr(float(number))

        def _print_Exp1(self, number: Any) -> str:
            return "exp(1)"

        def _print_Abs(self, call: Any) -> str:
            return f"abs({self._print(call.args[0])})"

        def _print_LatticeOp(self, call: Any) -> str:
            """Min and Max, which take any number of arguments."""
            first, *others = call.args
            return f"{call.func.__name__.lower()}({self._print(first)}, {self._print(call.func(*others))})"

    return str(Printer().doprint(expression))
