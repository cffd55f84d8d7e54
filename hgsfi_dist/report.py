"""`python -m hgsfi_dist.report FOLDER...`, which is also `hgsfi report FOLDER...`."""

import sys

from hgsfi_dist.cli.main import main as hgsfi


def main(arguments: list[str]) -> int:
    return hgsfi(["report", *arguments])


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
