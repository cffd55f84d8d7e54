"""`python -m hgsfi_dist` is the console script `hgsfi`."""

import sys

from hgsfi_dist.cli.main import main

if __name__ == "__main__":
    sys.exit(main())
