"""How kernels are compiled, and cached once for each machine.

Numba's own cache misses an edit to a callee in another file, and two processes that fill it at once can corrupt
it. So the cache folder is keyed on the CPU and on all that a source imports, each entry point has one
signature, and it is compiled under a file lock. Loading takes none, or a node's workers would queue for it.
"""

import hashlib
import inspect
import logging
import os
import re
import sys
import threading
from collections.abc import Callable
from contextlib import nullcontext
from functools import cache
from pathlib import Path
from typing import Any, Generic, ParamSpec, TypeVar, cast

import llvmlite.binding
import numba
from filelock import FileLock
from numba import types
from numba.core import event
from numba.core.registry import CPUDispatcher
from platformdirs import user_cache_path

from hgsfi_dist.errors import InputError
from hgsfi_dist.expression.tree import NODE

P = ParamSpec("P")
R = TypeVar("R")
F = TypeVar("F", bound=Callable[..., Any])

_PACKAGE = Path(__file__).parents[1]
_IMPORTED = re.compile(r"^from hgsfi_dist\.([\w.]+) import (\([^)]*|.*)", re.MULTILINE)
_OPTIONS = {"error_model": "numpy", "no_cfunc_wrapper": True}
_INNER_OPTIONS = {**_OPTIONS, "nopython": True, "no_cpython_wrapper": True}
_one_thread = threading.Lock()  # Numba's cache folder is a global setting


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
            source = Path(inspect.getfile(self._function))
            # Numba keeps a cache for each copy of a source file, until that is touched.
            copy = hashlib.sha256(repr((source, source.stat().st_mtime_ns)).encode()).hexdigest()[:16]
            done = _cache_folder(source) / f"{self._function.__name__}-{copy}.done"
            lock = nullcontext() if done.exists() else FileLock(done.with_name("lock"))
            with _one_thread, lock, event.install_listener("numba:compile", _Announcer()):
                usual, numba.config.CACHE_DIR = numba.config.CACHE_DIR, str(done.parent)
                try:
                    compile_ = numba.njit([self._arguments], cache=True, nogil=True, **_OPTIONS)
                    self._compiled = cast(Callable[P, R], compile_(self._function))
                finally:
                    numba.config.CACHE_DIR = usual
            done.touch()
        return self._compiled


def entry(*arguments: Any) -> Callable[[Callable[P, R]], Entry[P, R]]:
    return lambda function: Entry(function, arguments)


class _Announcer(event.Listener):  # type: ignore[misc]
    def on_start(self, _: Any) -> None:
        _announce()

    def on_end(self, _: Any) -> None:
        pass


@cache
def _announce() -> None:
    logging.getLogger("hgsfi_dist").warning("Compiling the kernels for this machine. This happens once.")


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
def _cache_folder(source: Path) -> Path:
    cpu = llvmlite.binding.get_host_cpu_name(), llvmlite.binding.get_host_cpu_features().flatten()
    chosen_cpu = numba.config.CPU_NAME, numba.config.CPU_FEATURES
    digest = hashlib.sha256(repr((cpu, chosen_cpu, sys.version, numba.__version__)).encode())
    # A user's own kernels may call those of any file beside them.
    for path in sorted(_sources(source).union(() if _PACKAGE in source.parents else source.parent.glob("*.py"))):
        digest.update(path.read_bytes())
    root = Path(os.environ.get("HGSFI_CACHE") or user_cache_path("hgsfi-dist"))
    folder = root / f"{source.stem}-{digest.hexdigest()[:16]}"
    try:
        folder.mkdir(parents=True, exist_ok=True)
        (folder / "lock").touch()
    except OSError as error:
        advice = "set HGSFI_CACHE to a writable folder"
        raise InputError(f"cannot keep compiled kernels in {root} ({error.strerror}); {advice}") from None
    return folder
