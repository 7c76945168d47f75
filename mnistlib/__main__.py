"""Lets `python -m mnistlib` run the command."""

import sys

from .cli import main

sys.exit(main())
