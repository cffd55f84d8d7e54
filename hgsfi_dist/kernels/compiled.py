"""How kernels are compiled, and cached once for each machine.

Numba's own cache misses an edit to a callee in another file, and two processes that fill it at once can corrupt
it. So the cache folder is keyed on the CPU and on all that a source imports, and each entry point has one
signature and files of its own.
"""

import hashlib
import inspect
import re
import sys
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, Generic, ParamSpec, TypeVar, cast

import llvmlite.binding
import numba
from numba import types
from numba.core.registry import CPUDispatcher
from numba.core.serialize import dumps

from hgsfi_dist.expression.tree import NODE
from hgsfi_dist.kernels.cache import KernelCache

P = ParamSpec("P")
R = TypeVar("R")
F = TypeVar("F", bound=Callable[..., Any])

_PACKAGE = Path(__file__).parents[1]
_IMPORTED = re.compile(r"^from hgsfi_dist\.([\w.]+) import (\([^)]*|.*)", re.MULTILINE)
_OPTIONS = {"error_model": "numpy", "no_cfunc_wrapper": True}
_INNER_OPTIONS = {**_OPTIONS, "nopython": True, "no_cpython_wrapper": True}


def array_of(dtype: Any, dimensions: int = 1, *, writable: bool = False, layout: str = "C") -> Any:
    """An argument type. Read-only unless asked, which suits both NumPy's arrays and those that Ray delivers."""
    element = dtype if isinstance(dtype, types.Type) else numba.from_dtype(dtype)
    return types.Array(element, dimensions, layout, readonly=not writable)


INT, FLOAT, BOOL = types.int64, types.float64, types.boolean
INTS, FLOATS, TREE = array_of(INT), array_of(FLOAT), array_of(NODE)
GENERATOR = types.NumPyRandomGeneratorType("NumPyRandomGeneratorType")


class _Inner(CPUDispatcher):  # type: ignore[misc]
    def get_call_template(self, args: Any, kws: Any) -> Any:
        """Numba would compile the callee once more for each literal argument, such as True or 0."""
        return super().get_call_template(tuple(map(types.unliteral, args)), kws)


def kernel(function: F) -> F:
    """For calls from other kernels. It may not allocate, and so pays for no reference counts."""
    return cast(F, _Inner(function, targetoptions={**_INNER_OPTIONS, "_nrt": False}))


def inlined_kernel(function: F) -> F:
    """For a small kernel of many arguments: a call copies every field of every array that it passes."""
    return cast(F, _Inner(function, targetoptions={**_INNER_OPTIONS, "_nrt": False, "forceinline": True}))


def allocating_kernel(function: F) -> F:
    return cast(F, _Inner(function, targetoptions={**_INNER_OPTIONS, "_nrt": True}))


class Entry(Generic[P, R]):
    """A kernel that Python calls."""

    def __init__(self, function: Callable[P, R], arguments: tuple[Any, ...]) -> None:
        self._function = function
        self._arguments = arguments
        self._compiled: Callable[P, R] | None = None

    def __call__(self, *args: P.args, **kwargs: P.kwargs) -> R:
        return (self._compiled or self.load())(*args, **kwargs)

    def load(self) -> Callable[P, R]:
        if self._compiled is None:
            dispatcher: Any = numba.njit(nogil=True, **_OPTIONS)(self._function)
            folder = _cache_folder(Path(inspect.getfile(self._function)))
            dispatcher._cache = kept = KernelCache(folder, self._cache_name())
            with kept.turn():
                dispatcher.compile(self._arguments)
            dispatcher.disable_compile()
            self._compiled = cast(Callable[P, R], dispatcher)
        return self._compiled

    def _cache_name(self) -> str:
        """Tells apart the kernels of one file, also those that one function makes."""
        function = self._function
        enclosed = [dumps(cell.cell_contents) for cell in function.__closure__ or ()]
        identity = function.__module__, function.__code__.co_firstlineno, str(self._arguments), enclosed
        return f"{function.__code__.co_name.strip('<>')}-{hashlib.sha256(repr(identity).encode()).hexdigest()[:8]}"


def entry(*arguments: Any) -> Callable[[Callable[P, R]], Entry[P, R]]:
    return lambda function: Entry(function, arguments)


@cache
def _sources(source: Path) -> frozenset[Path]:
    """A file, and all the files of ours that it imports at its top, directly or not."""
    imports = _IMPORTED.findall(source.read_text(encoding="utf-8"))
    paths = []
    for module, names in imports:
        place = _PACKAGE / module.replace(".", "/")
        paths += (
            [place / f"{name}.py" for name in re.findall(r"\w+", names)]
            if place.is_dir()
            else [place.with_suffix(".py")]
        )
    return frozenset({source}.union(*(_sources(path) for path in paths if path.exists())))


@cache
def _cache_folder(source: Path) -> str:
    cpu = llvmlite.binding.get_host_cpu_name(), llvmlite.binding.get_host_cpu_features().flatten()
    chosen_cpu = numba.config.CPU_NAME, numba.config.CPU_FEATURES
    digest = hashlib.sha256(repr((cpu, chosen_cpu, sys.version, numba.__version__)).encode())
    sources = _sources(source)
    if _PACKAGE not in source.parents:
        # A user's own kernels may call those of any file beside them.
        sources = sources.union(source.parent.glob("*.py"))
        digest.update(bytes(source))
    for path in sorted(sources):
        digest.update(path.read_bytes())
    return f"{source.stem}-{digest.hexdigest()[:16]}"
