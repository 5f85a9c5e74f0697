"""Keeps the import paths and names of earlier releases working. Nothing else in the package uses them.

`names.py` says what moved or was renamed, and `wrappers.py` rebuilds what is gone.
"""

import sys
from collections.abc import Sequence
from importlib import import_module
from importlib.machinery import ModuleSpec, PathFinder
from types import ModuleType
from typing import Any

from matchforge._legacy.names import MOVED_MODULES, OLD_MEMBERS, OLD_NAMES

_PREFIX = "matchforge."


def _location(old_module: str, name: str) -> tuple[ModuleType, str]:
    """The module and the name that stand for an old module's attribute today."""
    module, _, new_name = OLD_NAMES.get(old_module, {}).get(name, name).rpartition(":")
    return import_module(_PREFIX + (module or MOVED_MODULES.get(old_module, old_module))), new_name


class _ModuleWithOldNames(ModuleType):
    """Forwards reads and writes of old names, so `mock.patch("old.path.name")` reaches the code that runs."""

    def _forwards(self, name: str) -> bool:
        module = self.__name__.removeprefix(_PREFIX)
        if module in MOVED_MODULES:
            return name == "__file__" or not name.startswith("__")
        return name in OLD_NAMES.get(module, {})

    def __getattr__(self, name: str) -> Any:
        module = self.__name__.removeprefix(_PREFIX)
        if name == "__all__":  # for `import *`
            return [name for name in dir(self) if not name.startswith("_")]
        if not self._forwards(name):
            raise AttributeError(f"module {self.__name__!r} has no attribute {name!r}", name=name, obj=self)
        return getattr(*_location(module, name))

    def __setattr__(self, name: str, value: object) -> None:
        if self._forwards(name):
            setattr(*_location(self.__name__.removeprefix(_PREFIX), name), value)
        else:
            super().__setattr__(name, value)

    def __delattr__(self, name: str) -> None:
        if self._forwards(name):
            delattr(*_location(self.__name__.removeprefix(_PREFIX), name))
        else:
            super().__delattr__(name)

    def __dir__(self) -> list[str]:
        module = self.__name__.removeprefix(_PREFIX)
        today = import_module(_PREFIX + MOVED_MODULES.get(module, module))
        return sorted({*vars(today), *OLD_NAMES.get(module, {})})


class _Loader:
    """Loads a module as usual, if it still has a file, and then gives it its old names."""

    def __init__(self, real: Any) -> None:
        self._real = real

    def __getattr__(self, name: str) -> Any:
        return getattr(self._real, name)

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        if self._real:
            self._real.exec_module(module)
        for member in OLD_MEMBERS.get(module.__name__.removeprefix(_PREFIX), ()):
            class_name, name = member.split(".")
            setattr(getattr(module, class_name), name, _OldMember(name))
        module.__class__ = _ModuleWithOldNames


class _OldMember:
    """A method or property from `wrappers`, which is imported only when one is used."""

    def __init__(self, name: str) -> None:
        self._name = name

    def __get__(self, instance: object, owner: type) -> Any:
        member = getattr(import_module("matchforge._legacy.wrappers"), self._name)
        return member.__get__(instance, owner)


class _Finder:
    """Answers the import of each module that is in the tables."""

    def find_spec(self, name: str, path: Sequence[str] | None, target: object = None) -> ModuleSpec | None:
        if not name.startswith(_PREFIX):
            return None
        module = name.removeprefix(_PREFIX)
        loader: Any
        if module in MOVED_MODULES:
            loader = _Loader(None)
            is_package = any(other.startswith(f"{module}.") for other in MOVED_MODULES)
            return ModuleSpec(name, loader, is_package=is_package)
        if module not in OLD_NAMES and module not in OLD_MEMBERS:
            return None
        spec = PathFinder.find_spec(name, path)
        if spec:
            loader = _Loader(spec.loader)
            spec.loader = loader
        return spec


def install() -> None:
    """Called once, as the package is imported."""
    sys.meta_path.insert(0, _Finder())
