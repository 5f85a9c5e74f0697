"""Puts Linux's ccache in front of cl.exe and nvcc.exe under Wine. launcher.c starts it for each file.

ccache cannot follow Windows paths, so it never sees the real command. It is given one in gcc's form: the
source, the object, and a hash of the real command. On a miss it calls this file as its compiler, which runs
the real command and lists the headers that it read, by their Linux paths, for ccache's depend mode.

It starts a thousand times in a build, so it imports little.
"""

from __future__ import annotations

import hashlib
import json
import ntpath
import os
import re
import sys

INCLUDE_NOTE = b"Note: including file:"
# Beside the arguments, these change what cl and nvcc make.
COMPILER_VARIABLES = ("INCLUDE", "CL", "_CL_", "NVCC_PREPEND_FLAGS", "NVCC_APPEND_FLAGS")
# With these, an object is not the only output, or depends on more than its source and headers.
MORE_OUTPUTS = (
    "/Yc",
    "/FA",
    "/Fa",
    "/FR",
    "/Fr",
    "/doc",
    "/analyze",
    "/ifc",
    "/interface",
    "/keep",
    "/-keep",
)
MORE_INPUTS = ("@", "/-options-file", "/FU", "/reference", "/headerUnit", "/sourceDependencies")
# /Zi as an argument of cl, or among those that nvcc's -Xcompiler passes on.
SHARED_DEBUG_FILE = re.compile(r"(?:(?<=^[-/])|(?<=[=, ][-/]))Z[iI](?=$|[, ])")
UNKNOWN_HEADERS = "/dev/null/unknown"  # ccache stores nothing that depends on a file which it cannot read.
REQUEST = "MATCHFORGE_COMPILE_REQUEST"


class Compile:
    """One Windows command: its directory, variables and arguments."""

    def __init__(self, cwd: str, env: dict[str, str], argv: list[str]) -> None:
        self.cwd, self.env = cwd, env
        # /Zi needs mspdbsrv, which under Wine needs Samba. /Z7 puts the same information in the object.
        self.argv = [SHARED_DEBUG_FILE.sub("Z7", argument) for argument in argv]
        self.options = ["/" + word[1:] if word.startswith("-") else word for word in self.argv[1:]]
        self.is_nvcc = ntpath.basename(argv[0]).lower().startswith("nvcc")
        self.listings: dict[str, dict[str, str]] = {}

    def joined_value(self, option: str) -> str | None:
        """The rest of an argument such as /FoFILE."""
        return next((word[len(option) :] for word in self.options if word.startswith(option)), None)

    def next_value(self, option: str) -> str | None:
        """The argument after one such as -c."""
        pairs = zip(self.options, self.argv[2:])
        return next((value for word, value in pairs if word == option), None)

    @property
    def source(self) -> str | None:
        return self.next_value("/c")

    @property
    def object(self) -> str | None:
        return self.next_value("/o") if self.is_nvcc else self.joined_value("/Fo")

    @property
    def is_cacheable(self) -> bool:
        """True for one file compiled as CMake's Ninja generator does it, with its headers listed."""
        lists_headers = self.next_value("/MF") if self.is_nvcc else "/showIncludes" in self.options
        if not (self.source and self.object and lists_headers and self.object.endswith((".obj", ".o"))):
            return False
        if any(word.startswith(MORE_OUTPUTS + MORE_INPUTS) for word in self.options):
            return False
        has_header_list = self.joined_value("/Yu") is None or os.path.isfile(self.header_list)
        return has_header_list and os.path.isfile(self.linux_path(self.source))

    @property
    def header_list(self) -> str:
        """The file that names what went into the precompiled header."""
        return self.linux_path(self.joined_value("/Fp") or "none") + ".headers"

    def mounted_path(self, windows_path: str) -> str:
        drive, rest = ntpath.splitdrive(ntpath.normpath(ntpath.join(self.cwd, windows_path)))
        return self.env["WINEPREFIX"] + "/dosdevices/" + drive.lower() + rest.replace("\\", "/")

    def linux_path(self, windows_path: str) -> str:
        """The real path of a file whose name may be in the wrong case."""
        return os.path.realpath(self._in_right_case(self.mounted_path(windows_path)))

    def _in_right_case(self, path: str) -> str:
        if os.path.exists(path):
            return path
        parent, name = os.path.split(path)
        parent = self._in_right_case(parent)
        if parent not in self.listings:
            entries = os.listdir(parent) if os.path.isdir(parent) else []
            self.listings[parent] = {entry.lower(): entry for entry in entries}
        return os.path.join(parent, self.listings[parent].get(name.lower(), name))

    def run(self) -> tuple[int, bytes]:
        """The exit code and the output of the real command."""
        import subprocess
        import tempfile

        renamed = ("PATH", "HOME", "TEMP", "TMP")
        env = {"WINE" + name if name in renamed else name: value for name, value in self.env.items()}
        env["HOME"] = self.env["WINEPREFIX"]
        with tempfile.TemporaryFile(dir=self.mounted_path("C:/windows/temp")) as output:
            argv = [self.env["MATCHFORGE_WINE_LOADER"], *self.argv]
            code = subprocess.call(
                argv,
                cwd=self.linux_path("."),
                env=env,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
            )
            output.seek(0)
            return code, output.read()

    def headers(self, output: bytes) -> list[str]:
        """All that the finished command read, besides its source."""
        if self.is_nvcc:
            with open(self.linux_path(self.next_value("/MF") or ""), encoding="utf-8") as depfile:
                lines = depfile.read().partition(": ")[2].splitlines()
            names = [line.rstrip("\\").strip().replace("\\ ", " ") for line in lines]
        else:
            notes = (line for line in output.splitlines() if line.startswith(INCLUDE_NOTE))
            names = [os.fsdecode(line[len(INCLUDE_NOTE) :].strip()) for line in notes]
        paths = [self.linux_path(name) for name in dict.fromkeys(names) if name]
        # cl prints the source's name. If it has said more, and in no words that we know, nothing is certain.
        if not paths and (self.is_nvcc or len(output.splitlines()) > 1):
            paths = [UNKNOWN_HEADERS]
        if self.joined_value("/Yu") is not None:
            with open(self.header_list, encoding="utf-8") as listed:
                paths += json.load(listed)
        return paths


def launch(command: Compile) -> int:
    if not command.is_cacheable or "CCACHE_DISABLE" in command.env:
        code, output = command.run()
        if not code and command.joined_value("/Yc") is not None and "/showIncludes" in command.options:
            # cl does not list these again for the files that use it. They are also tied to its object.
            made_of = [*command.headers(output), command.linux_path(command.object or "")]
            with open(command.header_list, "w", encoding="utf-8") as listed:
                json.dump(made_of, listed)
        sys.stdout.buffer.write(output)
        return code
    if command.is_nvcc:  # Ninja wants this file after a hit too. Each build starts afresh, so it can be bare.
        with open(command.linux_path(command.next_value("/MF") or ""), "w", encoding="utf-8") as depfile:
            depfile.write(f"{command.next_value('/MT') or command.object} :\n")
    ccache = command.env["MATCHFORGE_CCACHE"]
    os.chdir(command.linux_path("."))
    return os.execve(ccache, [ccache, *_ccache_arguments(command)], _ccache_variables(command))


def _ccache_arguments(command: Compile) -> list[str]:
    settings = [command.cwd, command.argv, [command.env.get(name) for name in COMPILER_VARIABLES]]
    digest = hashlib.sha256(json.dumps(settings).encode()).hexdigest()
    source, output = command.linux_path(command.source or ""), command.linux_path(command.object or "")
    compiler = command.env["MATCHFORGE_CCACHE_COMPILER"]
    return [
        compiler,
        f"-DCOMMAND={digest}",
        "-MD",
        "-MF",
        f"{output}.headers",
        "-o",
        output,
        "-xc++",
        "-c",
        source,
    ]


def _ccache_variables(command: Compile) -> dict[str, str]:
    env = {name: value for name, value in command.env.items() if name.startswith("CCACHE_")}
    for name in ("CCACHE_DIR", "CCACHE_STATSLOG"):
        env[name] = command.linux_path(env[name])
    if "CCACHE_EXTRAFILES" in env:
        env["CCACHE_EXTRAFILES"] = ":".join(map(command.linux_path, env["CCACHE_EXTRAFILES"].split(";")))
    env.pop("CCACHE_NODIRECT", None)
    return {
        **env,
        "CCACHE_BASEDIR": command.env["MATCHFORGE_CCACHE_BASEDIR"],
        "CCACHE_COMPILERTYPE": "gcc",
        "CCACHE_DEPEND": "1",
        "LC_ALL": "C.UTF-8",
        REQUEST: json.dumps([command.cwd, command.env, command.argv]),
    }


def compile_for_ccache(command: Compile) -> int:
    if "-E" in sys.argv:  # ccache cannot use its depend mode, and then compiles with no cache.
        return 1
    code, output = command.run()
    sys.stdout.buffer.write(output)
    if not code:
        paths = [command.linux_path(command.source or ""), *command.headers(output)]
        escaped = (path.replace("$", "$$").replace("#", "\\#").replace(" ", "\\ ") for path in paths)
        with open(command.linux_path(command.object or "") + ".headers", "w", encoding="utf-8") as depfile:
            depfile.write("object: " + " \\\n ".join(escaped) + "\n")
    return code


def main() -> int:
    if REQUEST in os.environ:
        return compile_for_ccache(Compile(*json.loads(os.environ[REQUEST])))
    output, cwd, *rest = sys.argv[1:]
    end = rest.index("--")
    pairs = (variable.partition("=") for variable in rest[:end])
    env = {name.upper() if name.upper() == "PATH" else name: value for name, _, value in pairs if name}
    command = Compile(cwd, env, rest[end + 1 :])
    sink = os.open(command.mounted_path(output), os.O_WRONLY | os.O_CREAT | os.O_TRUNC)
    for stream in (1, 2):
        os.dup2(sink, stream)
    return launch(command)


if __name__ == "__main__":
    sys.exit(main())
