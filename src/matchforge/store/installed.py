"""Compares the NVIDIA libraries that a release loads with those that a machine has installed."""

from matchforge.spec.machine import Installed, Machine
from matchforge.store.catalogue import Release
from matchforge.versions import PRODUCTS, Product, Version, can_load


def loaded_products(release: Release) -> dict[Product, str]:
    """The products whose shared libraries the release loads, each with the version that it was built with."""
    needs = release.needs
    if not (release.suppliers or needs.cudnn or needs.tensorrt):  # Its CUDA runtime is linked in.
        return {}
    needed = [product for product in PRODUCTS if getattr(needs, product)]
    return {product: getattr(release, product) or getattr(needs, product) for product in needed}


def usable_copy(machine: Machine, product: Product, built_with: str) -> Installed | None:
    """The first of the machine's own copies of a product that the binary can use, if there is one."""
    copies = machine.installed(product)
    return next((copy for copy in copies if can_load(product, built_with, copy.version or "")), None)


def has_all_libraries(machine: Machine, release: Release) -> bool:
    """Whether the release loads NVIDIA's libraries, and the machine has every one of them."""
    loaded = loaded_products(release)
    return bool(loaded) and all(usable_copy(machine, *needed) for needed in loaded.items())


def version_conflict(machine: Machine, release: Release) -> str | None:
    """Name a product that the machine lists only in versions that the release cannot use."""
    for product, built_with in loaded_products(release).items():
        copies = machine.installed(product)
        if copies and not usable_copy(machine, product, built_with):
            listed = " and ".join(dict.fromkeys(str(copy.version) for copy in copies))
            return f"it loads {describe(product, built_with)}, and this has {PRODUCTS[product]} {listed}"
    return None


def describe(product: Product, version: str) -> str:
    """Name a product with its major and minor version, such as `cuDNN 9.1`."""
    return f"{PRODUCTS[product]} {Version(version).series}"
