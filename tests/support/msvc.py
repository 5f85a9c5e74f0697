"""The real MSVC that MATCHFORGE_MSVC names, and zip files in the shape of Microsoft's payloads made of it."""

import os
import zipfile
from pathlib import Path
from urllib.parse import quote

from matchforge.files import hash_file, walk_files
from support import require


def msvc_folder():
    folder = os.environ.get("MSVC_FOR_TESTS", "")
    require(
        folder and Path(folder, "VC").is_dir(),
        "set MATCHFORGE_MSVC to a directory with VC/ and Windows Kits/",
    )
    return Path(folder).resolve()


def write_payloads(dest, address, wanted=lambda name: True):
    """The `payloads` key of a toolchain, for files written to `dest` and served from `address`."""
    root = msvc_folder()
    [toolset] = root.glob("VC/Tools/MSVC/14.44.*")
    sdk = max(root.glob("Windows Kits/10/Include/10.*")).name
    kits, vc = root / "Windows Kits/10", f"Contents/VC/Tools/MSVC/{toolset.name}"

    def pack(path, trees, keep=lambda name: True):
        path.parent.mkdir(parents=True, exist_ok=True)
        with zipfile.ZipFile(path, "w") as archive:
            archive.writestr("[Content_Types].xml", "")
            for prefix, tree in trees.items():
                for name, file in walk_files(tree):
                    if keep(name) and wanted(f"{prefix}/{name}"):
                        archive.write(file, quote(f"{prefix}/{name}"))
            if path.stem == "Tools":
                archive.writestr(f"{vc}/bin/Hostx64/x64/vctip.exe", "telemetry")
                archive.writestr(quote("Contents/Licenses/C++ Build Tools.txt"), "terms")
        return hash_file(path)

    def vsix(name, trees, **options):
        sha256 = pack(dest / f"{name}.vsix", trees, **options)
        return [{"name": name, "url": f"{address}/{name}.vsix", "sha256": sha256, "subdir": "Contents"}]

    def nuget(name, trees, places):
        sha256 = pack(dest / f"nuget/{name}/1.0/{name}.1.0.nupkg".lower(), trees)
        entry = {"name": name, "version": "1.0", "nuget": f"{name}.1.0.nupkg", "sha256": sha256}
        return [
            {**entry, "subdir": subdir, "into": f"Windows Kits/10/{into}"} for subdir, into in places.items()
        ]

    tools = toolset / "bin/Hostx64/x64"
    headers = {f"c/Include/{sdk}/{name}": kits / "Include" / sdk / name for name in ("ucrt", "shared", "um")}
    libraries = {f"c/{name}/x64": f"Lib/{sdk}/{name}/x64" for name in ("um", "ucrt")}
    programs = f"bin/{sdk}/x64"
    files = [
        *vsix(
            "Tools",
            {f"{vc}/bin/Hostx64/x64": tools},
            keep=lambda name: "/" not in name and name != "vctip.exe",
        ),
        *vsix("Res", {f"{vc}/bin/HostX64/x64/1033": tools / "1033"}),  # in another case, as Microsoft's is
        *vsix("CRT", {f"{vc}/include": toolset / "include", f"{vc}/lib/x64": toolset / "lib/x64"}),
        *nuget("SDK.CPP", headers, {"c/Include": "Include"}),
        *nuget("SDK.CPP.x64", {inner: kits / into for inner, into in libraries.items()}, libraries),
        *nuget("SDK.BuildTools", {programs: kits / programs}, {programs: programs}),
    ]
    return {"sdk": sdk, "payloads": {"toolset": toolset.name, "sdk": sdk, "files": [None, *files]}}
