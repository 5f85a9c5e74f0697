"""A directory laid out as NVIDIA's download site, with its manifests."""

import hashlib
import json
import zipfile

from support.sample import write

HOME = "https://developer.download.nvidia.com/compute"
# Only NVIDIA's components, so that a refresh has nothing else to resolve.
ONLY_NVIDIA = "7zip: null, git: null, patch: null, python: null, tools: null, ccache: null, tensorrt: null"


def offer(site, product, release, package, version, files, cuda=None):
    """Add an archive to a release. cuDNN has one for each `cuda` major."""
    name = f"{package}-windows-x86_64-{version}{f'_cuda{cuda}' if cuda else ''}-archive"
    relative = f"{package}/windows-x86_64/{name}.zip"
    path = site / product / "redist" / relative
    path.parent.mkdir(parents=True, exist_ok=True)
    with zipfile.ZipFile(path, "w") as archive:
        for member, content in {"LICENSE": "terms", **files}.items():
            archive.writestr(f"{name}/{member}", content)
    sha256 = hashlib.sha256(path.read_bytes()).hexdigest()
    build = {"relative_path": relative, "sha256": sha256, "size": str(path.stat().st_size)}

    listing = site / product / "redist" / f"redistrib_{release}.json"
    manifest = json.loads(listing.read_text()) if listing.exists() else {"release_date": "2025-10-09"}
    builds = manifest.get(package, {}).get("windows-x86_64", {}) | {f"cuda{cuda}": build} if cuda else build
    manifest[package] = {"version": version, "windows-x86_64": builds}
    listing.write_text(json.dumps(manifest))
    return sha256


def use(project, address, *packages):
    """The toolchain `gpu`: windows-cuda13 with fewer packages, as archives from a mirror at that URL."""
    write(project / "matchforge.yaml", f'mirrors: {{"{HOME}": "{address}"}}')
    cuda = "cudnn: {redist: {wheels: null}}, "
    cuda += f"cuda: {{redist: {{wheels: null, packages: [null, {', '.join(packages)}]}}}}"
    spec = f"extends: windows-cuda13\ntensorrt: null\ncomponents: {{{ONLY_NVIDIA}, {cuda}}}\n"
    return write(project / "pipelines/toolchains/gpu.yaml", spec)
