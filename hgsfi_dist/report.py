"""`python -m hgsfi_dist.report FOLDER...`, which is also `hgsfi report FOLDER...`."""

import sys

from hgsfi_dist.cli.main import main

if __name__ == "__main__":
    sys.exit(main(["report", *sys.argv[1:]]))
