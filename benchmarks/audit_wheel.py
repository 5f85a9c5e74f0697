"""`audit` against delvewheel, on Microsoft's onnxruntime-gpu 1.20.2 for Windows. Needs the `test` extra.

python benchmarks/audit_wheel.py
"""

import sys
from functools import partial

from timing import MATCHFORGE, compare, seconds


def main() -> None:
    from audit.official import wheel

    path = wheel("onnxruntime_gpu-1.20.2")
    delvewheel = [sys.executable, "-m", "delvewheel", "show", "--analyze-existing", path]
    rivals = {
        "matchforge audit": partial(seconds, *MATCHFORGE, "audit", "--file", path),
        "delvewheel show": partial(seconds, *delvewheel),
    }
    compare(rivals, rounds=5)


if __name__ == "__main__":
    main()
