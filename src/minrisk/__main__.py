"""`python -m minrisk`."""

import sys

from minrisk._cli import main

if __name__ == "__main__":
    sys.exit(main())
