"""`image`: checks a toolchain, then writes or builds its container image, machine image or host scripts."""

import json
import logging
import shutil
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from matchforge.compat.check import ensure
from matchforge.compat.combination import Combination
from matchforge.errors import UsageError, did_you_mean
from matchforge.files import locked, remove, write_atomic
from matchforge.images import driver, packer
from matchforge.images.contents import ImageContents, choose_contents
from matchforge.images.dockerfile import DockerImage
from matchforge.images.machine import UPLOAD, MachineImage
from matchforge.images.templates import write_files
from matchforge.inputs.fetch import fetch
from matchforge.paths import cache_dir, user_path
from matchforge.spec.load import load_toolchain
from matchforge.spec.lock import Input
from matchforge.spec.settings import load_settings
from matchforge.toolchain.install import require_licenses

logger = logging.getLogger(__name__)

ImageResult = dict[str, object]
_FLAGS = {"docker": ("base", "push", "offline"), "packer": ("source", "var", "driver"), "host": ("driver",)}


@dataclass(frozen=True)
class ImageRequest:
    """The flags of `image`."""

    toolchain: str
    kind: str
    render: str = ""
    python: str = ""
    uses: str = ""
    base: str = ""
    push: bool = False
    offline: bool = False
    source: str = ""
    var: Sequence[str] = ()
    driver: str = ""
    out: str = "artifacts"
    accept_licenses: bool = False


def make_image(order: ImageRequest) -> ImageResult:
    _check_flags(order)
    uses = [name for name in _listed(order.uses) if name != "none"] if order.uses else None
    contents = choose_contents(load_toolchain(order.toolchain), _listed(order.python), uses)
    facts = {
        "toolchain": order.toolchain,
        "kind": order.kind,
        "components": [c.folder for c in contents.components],
    }
    makers: dict[str, Callable[[ImageRequest, ImageContents], ImageResult]] = {
        "docker": _docker,
        "packer": _packer,
        "host": _host,
    }
    return {**facts, **makers[order.kind](order, contents)}


def _check_flags(order: ImageRequest) -> None:
    if order.kind not in _FLAGS:
        raise UsageError(f"There is no kind of image named '{order.kind}'.", did_you_mean(order.kind, _FLAGS))
    for flag in (flag for flags in _FLAGS.values() for flag in flags):
        if getattr(order, flag) and flag not in _FLAGS[order.kind]:
            raise UsageError(f"--{flag} does not apply to --kind {order.kind}.", "Leave it out.")
    if order.render and (order.push or order.var):
        raise UsageError("--render only writes files, so it takes no --push or --var.", "Leave one out.")
    if order.kind == "host" and not order.render:
        raise UsageError(
            "--kind host writes scripts for you to run.", "Name their directory with --render DIR."
        )


def _listed(text: str) -> list[str]:
    return text.replace(",", " ").split()


def _ensure_compatible(contents: ImageContents, driver: Input | None = None) -> None:
    versions = Combination.of_toolchain(contents.toolchain.spec)
    ensure(replace(versions, driver=driver.version if driver else None))


def _docker(order: ImageRequest, contents: ImageContents) -> ImageResult:
    _ensure_compatible(contents)
    image = DockerImage.on_base(contents, order.base)
    if order.render:
        return {"image": image.tag, **_rendered(image.files(downloads=True), order.render)}
    from matchforge.images import engine, provider, registry

    settings = load_settings().images
    if order.push:
        registry.ensure_pushable(image, settings)
    supplier = provider.ImageProvider(engine.connect(contents.os), order.offline)
    require_licenses(contents.components, order.accept_licenses)
    origin = supplier.exactly(image)
    pushed = registry.push(supplier.engine, image, settings) if order.push else None
    return {"image": image.tag, "origin": origin, "pushed": pushed}


def _host(order: ImageRequest, contents: ImageContents) -> ImageResult:
    return _rendered(_machine_image(order, contents).provisioning(), order.render)


def _packer(order: ImageRequest, contents: ImageContents) -> ImageResult:
    flags, image = packer.variable_flags(order.var), _machine_image(order, contents)
    if order.render:
        return _rendered(image.files(), order.render)
    packer.find_packer()
    require_licenses(contents.components, order.accept_licenses)
    directory, records = cache_dir() / "images" / image.name, user_path(order.out) / "images"
    records.mkdir(parents=True, exist_ok=True)
    with locked(directory, f"making {image.name}"):
        remove(directory)
        try:
            write_files(image.files(), directory)
            _add_carried(image, directory / UPLOAD)
            made = packer.run_packer(directory, flags, records / f"{image.name}.log")
        finally:
            remove(directory)
    return _record(image, made, records / f"{image.name}.json")


def _machine_image(order: ImageRequest, contents: ImageContents) -> MachineImage:
    path = user_path(order.driver)
    entry = (
        driver.read_driver(path, order.toolchain) if order.driver else driver.locked_driver(order.toolchain)
    )
    image = MachineImage(contents, order.source or "amazon-ebs", entry)
    _ensure_compatible(contents, entry)
    if entry and order.driver:
        driver.lock_driver(entry, path, order.toolchain)
    if not entry and contents.toolchain.spec.cuda and order.kind == "packer":
        logger.warning("no NVIDIA driver will be installed. Pass --driver FILE, unless the machine has one.")
    return image


def _add_carried(image: MachineImage, directory: Path) -> None:
    carried = image.carried()
    paths = fetch(carried.values())
    for name, entry in carried.items():
        (directory / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(paths[entry], directory / name)
    if (size := sum(path.stat().st_size for path in paths.values())) > 20 << 20:
        logger.warning(
            f"{size >> 20} MiB go over WinRM, which can take hours. "
            "The machine downloads them itself from `mirrors.files`, if that is a URL with no password."
        )


def _record(image: MachineImage, made: str, path: Path) -> ImageResult:
    """The null builder makes no image, and Amazon's id is `region:ami`."""
    region, _, ami = made.rpartition(":") if image.source == "amazon-ebs" else ("", "", "")
    record: ImageResult = {
        "name": image.name,
        "source": image.source,
        "image": ami or None,
        "region": region or None,
        "driver": image.driver and image.driver.version,
        "components": sorted(image.contents.folders),
    }
    write_atomic(path, json.dumps({"format": 1, **record}, indent=1) + "\n")
    return {**record, "record": str(path)}


def _rendered(files: dict[str, str], place: str) -> ImageResult:
    directory = user_path(place)
    # The scripts install every component that they find, so an earlier lock's must not stay.
    for pattern in ("components/*/component.json", "driver/input.json"):
        for old in [*directory.glob(pattern), *directory.glob(f"{UPLOAD}/{pattern}")]:
            remove(old)
    return {"dir": str(directory), "files": write_files(files, directory)}
