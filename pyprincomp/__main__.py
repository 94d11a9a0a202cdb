"""`python -m pyprincomp`."""

import sys

from pyprincomp.cli import main

sys.exit(main())
