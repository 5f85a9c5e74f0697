import sys

sys.dont_write_bytecode = False  # Invoke turns .pyc files off, which slows every start.

from matchforge.tasks._checkout import namespace  # noqa: E402, F401
