"""Words as a line that can be pasted into this system's shell."""

import shlex
import subprocess
import sys
from collections.abc import Iterable


def shell_line(words: Iterable[str]) -> str:
    return subprocess.list2cmdline(words) if sys.platform == "win32" else shlex.join(words)
