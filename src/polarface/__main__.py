"""``python -m polarface``."""

import sys

from polarface.cli import main

if __name__ == "__main__":
    sys.exit(main())
