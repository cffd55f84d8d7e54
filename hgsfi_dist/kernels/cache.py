"""Where a compiled kernel is kept between processes. Whatever is wrong there only costs a compilation."""

import hashlib
import logging
import os
import pickle
import sys
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import Any

from filelock import FileLock
from numba.core.caching import IndexDataCacheFile, NullCache
from numba.core.compiler import CompileResult
from numba.core.serialize import dumps
from platformdirs import user_cache_path


class KernelCache(NullCache):  # type: ignore[misc]
    """Stands in for Numba's cache of one function with one signature.

    Files are replaced whole and carry a checksum, so the lock only spares work, and loading takes none.
    """

    def __init__(self, folder: str, name: str) -> None:
        self._folder, self._name = folder, name
        self._code: bytes | None = None

    @contextmanager
    def turn(self) -> Iterator[None]:
        """Unless the kernel is there, wait for whoever may be compiling it."""
        with ExitStack() as stack:
            if not self._find():
                for root in _roots(create=True):
                    # A marker file in place of the system's lock would outlive a killed process.
                    with suppress(OSError):
                        stack.enter_context(FileLock(root / self._folder / "lock", fallback_to_soft=False))
                        break
                if not self._find():
                    _say_once("Compiling the kernels for this machine. This happens once.")
            yield

    def load_overload(self, signature: Any, context: Any) -> Any:
        context.refresh()
        code, self._code = self._code, None
        return code and CompileResult._rebuild(context, *pickle.loads(code))

    def save_overload(self, signature: Any, result: Any) -> None:
        if result.library.has_dynamic_globals:  # addresses that mean nothing in another process
            return
        code = dumps(result._reduce())
        for root in _roots(create=True):
            with suppress(OSError):
                (root / self._folder).mkdir(parents=True, exist_ok=True)
                files = self._files(root)
                files.flush()  # Numba would stumble over a damaged index
                files.save(self._name, (hashlib.sha256(code).digest(), code))
                if root != _chosen_root():
                    _say_once(f"The cache cannot be written, so kernels are kept in {root}. HGSFI_CACHE moves it.")
                return
        _say_once("Compiled kernels cannot be kept, so each start is slow; set HGSFI_CACHE to a writable folder.")

    def _find(self) -> bool:
        for root in _roots(create=False):
            with suppress(Exception):  # unpickling a damaged file can raise anything
                checksum, code = self._files(root).load(self._name)
                if hashlib.sha256(code).digest() == checksum:
                    self._code = code
                    return True
        return False

    def _files(self, root: Path) -> Any:
        return IndexDataCacheFile(str(root / self._folder), self._name, source_stamp=None)


def _roots(create: bool) -> Iterator[Path]:
    """The cache, and then a spare one among the temporary files."""
    if chosen := _chosen_root():
        yield chosen
    with suppress(OSError):
        yield _spare_root(create)


def _chosen_root() -> Path | None:
    try:
        return Path(os.environ.get("HGSFI_CACHE") or user_cache_path("hgsfi-dist"))
    except RuntimeError:  # the user has no home
        return None


def _spare_root(create: bool) -> Path:
    if sys.platform == "win32":  # where each user has a temporary folder
        return Path(tempfile.gettempdir(), "hgsfi-dist-kernels")
    root = Path(tempfile.gettempdir(), f"hgsfi-dist-kernels-{os.getuid()}")
    if create:
        root.mkdir(mode=0o700, exist_ok=True)
    # What is loaded from here is run, so nobody else may have put it there.
    found = root.lstat()
    if found.st_uid != os.getuid() or found.st_mode & 0o077 or root.is_symlink():
        raise PermissionError(root)
    return root


@cache
def _say_once(line: str) -> None:
    logging.getLogger("hgsfi_dist").warning(line)
