"""The exports to Python and C, by running them."""

import ctypes
import shutil
import subprocess

import numpy as np
import pytest

from hgsfi_dist.expression.parsing import parse
from hgsfi_dist.expression.primitives import PRIMITIVES, Op
from hgsfi_dist.expression.programs import to_c, to_python
from hgsfi_dist.expression.tree import Expr, constant, flatten, variable
from hgsfi_dist.expression.values import values_of

# Names that mean something in C, or to NumPy.
NAMES = ("double", "minimum", "float64")
VALUES = [-2.5, -1.0, -0.3, 0.0, 0.4, 1.0, 3.0, np.nan]
ROWS = np.array([(u, v, 0.5) for u in VALUES for v in VALUES])
TREES = {
    op.name: flatten(
        Expr(Op.SUB, (Expr(op, (variable(0), variable(1))[: primitive.arity]), Expr(Op.NEG, (constant(-0.1),))))
    )
    for op, primitive in PRIMITIVES.items()
} | {"numbers": parse("1/3*pi + 1e-300*float64 + 2**-1", NAMES)}


@pytest.mark.parametrize("name", TREES)
def test_python_gives_the_same_values(name):
    exec(to_python(TREES[name], NAMES), module := {})
    with np.errstate(all="ignore"):
        together, singly = module["predict"](*ROWS.T.tolist()), [module["predict"](*row) for row in ROWS.tolist()]
    np.testing.assert_allclose([together, singly], [values_of(TREES[name], ROWS)] * 2, 1e-14)


@pytest.mark.skipif(not shutil.which("cc"), reason="needs a C compiler as cc")
@pytest.mark.parametrize("name", TREES)
def test_c_gives_the_same_values(name, tmp_path):
    (tmp_path / "model.c").write_text(to_c(TREES[name], NAMES))
    flags = "-std=c99 -pedantic -Wall -Werror -shared -fPIC model.c -o model.so -lm"
    subprocess.run(["cc", *flags.split()], cwd=tmp_path, check=True)
    predict = ctypes.CDLL(str(tmp_path / "model.so")).predict
    predict.restype, predict.argtypes = ctypes.c_double, [np.ctypeslib.ndpointer(np.float64)]
    np.testing.assert_allclose([predict(row) for row in ROWS], values_of(TREES[name], ROWS), 1e-13)
