"""A program that does nothing for as long as its parent and a folder exist, in place of one of Ray's agents.

Ray ends when an agent does. It tells an agent of its own end through standard input, but not on Windows.
"""

import os
import sys
import time
from pathlib import Path

if __name__ == "__main__":
    parent = os.getppid()  # on Windows it never changes
    while os.getppid() == parent and Path(sys.argv[1]).exists():
        time.sleep(1)
