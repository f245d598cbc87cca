"""Speed, measured from outside against a real `watchnext serve`. Run `python -m benchmarks --help`."""

import sys
from pathlib import Path

sys.path.append(str(Path(__file__).parents[1] / "tests"))  # for `support.system`, which runs the product
