"""Which libraries, and which major releases of NVIDIA's products, a set of binaries needs."""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from matchforge.audit.binary import Contents
from matchforge.audit.libraries import NvidiaLibrary, identify, is_driver
from matchforge.spec.report import Needs
from matchforge.versions import PRODUCTS, Product


class Clue(NamedTuple):
    majors: frozenset[int]  # the releases that it allows
    text: str

    def __str__(self) -> str:
        return f"{self.text} ({' or '.join(map(str, sorted(self.majors)))})"


def clues(contents: Contents, product: Product) -> list[Clue]:
    """All that ties the binaries to a release. Names in strings count only where nothing firmer speaks."""
    firm = [*_linked(contents, product), *(_compiled(contents) if product == "cuda" else ())]
    return firm or list(_named(contents, product))


def allowed(found: list[Clue]) -> frozenset[int]:
    return frozenset.intersection(*(clue.majors for clue in found)) if found else frozenset()


def majors(contents: Contents) -> Needs:
    """A major stays None where several would do: libcurand.so.10 is in CUDA 10 to 13."""
    possible = {product: allowed(clues(contents, product)) for product in PRODUCTS}
    return Needs(**{product: str(min(found)) for product, found in possible.items() if len(found) == 1})


def outside_libraries(contents: Contents) -> dict[str, str]:
    """Each library that must come from elsewhere, with the first file that wants it."""
    wanted = [(library, binary.name) for binary in contents.binaries for library in binary.linked]
    fitting = {product: allowed(clues(contents, product)) for product in PRODUCTS}
    for library, user in _strings(contents):
        known = identify(library)
        # Code that probes for several releases in turn names them all; only one of them is needed.
        if (known and known.majors & fitting[known.product]) or (
            is_driver(library) and library[-3:] != ".so"
        ):
            wanted.append((library, user))
    first = {library.lower(): (library, user) for library, user in reversed(wanted)}
    return dict(pair for _, pair in sorted(first.items()) if not contents.holds(pair[0]))


def _strings(contents: Contents) -> Iterator[tuple[str, str]]:
    yield from ((library, binary.name) for binary in contents.binaries for library in binary.by_name)
    systems = {binary.linkage.os for binary in contents.binaries}
    for library in contents.preloads:
        if identify(library) and ("windows" if library.lower().endswith(".dll") else "linux") in systems:
            yield library, "its Python code"


def _of(product: Product, library: str) -> NvidiaLibrary | None:
    known = identify(library)
    return known if known and known.product == product and known.majors else None


def _linked(contents: Contents, product: Product) -> Iterator[Clue]:
    for binary in contents.binaries:
        for library in binary.linked:
            if known := _of(product, library):
                yield Clue(known.majors, f"{binary.name} needs {library}")


def _compiled(contents: Contents) -> Iterator[Clue]:
    for binary in contents.binaries:
        if binary.gpu.cuda:
            yield Clue(binary.gpu.cuda, f"{binary.name} holds code from nvcc")
        elif binary.static_cudart:
            yield Clue(frozenset({binary.static_cudart}), f"{binary.name} holds a static CUDA runtime")


def _named(contents: Contents, product: Product) -> Iterator[Clue]:
    choices: dict[tuple[str, str], dict[str, frozenset[int]]] = defaultdict(dict)
    for library, user in _strings(contents):
        if known := _of(product, library):
            choices[user, known.stem][library] = known.majors
    for (user, _), names in choices.items():
        yield Clue(frozenset().union(*names.values()), f"{user} loads {' or '.join(names)}")
