"""The commands, as Invoke tasks. Every task in a public module here is added to `namespace`.

A task turns flags into a call, and its result into text or JSON. Heavy imports stay inside each task,
so that every command starts fast.
"""

from importlib import import_module
from os import listdir

from invoke import Collection, Task

namespace = Collection()
for _file in sorted(listdir(__path__[0])):
    if _file.endswith(".py") and not _file.startswith("_"):
        _module = import_module(f"{__name__}.{_file.removesuffix('.py')}")
        for _task in vars(_module).values():
            if isinstance(_task, Task):
                namespace.add_task(_task)
