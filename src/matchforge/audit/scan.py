"""What a wheel, an archive, a directory or one library needs and holds."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from matchforge.archives.read import Member, file_member, members
from matchforge.audit import needs, problems
from matchforge.audit.binary import MAGICS, Contents, read_binary
from matchforge.audit.linkage import CorruptBinaryError
from matchforge.errors import UsageError
from matchforge.spec.report import AuditReport, GpuCode
from matchforge.versions import in_order, newest

_LIBRARY_NAME = re.compile(r".*\.(dll|pyd|so(\.[0-9]+)*)", re.IGNORECASE | re.DOTALL)
_LINKER_SCRIPT = (b"/* GNU ld", b"INPUT", b"GROUP")
_CTYPES_CALL = re.compile(rb"""(?:DLL|LoadLibrary)\(\s*["']([\w.+-]{1,100})["']""")
_LARGEST_SCRIPT = 1 << 20


@dataclass(frozen=True)
class Inspection:
    contents: Contents

    def report(self) -> AuditReport:
        """The facts, and the problems that need no label."""
        binaries = self.contents.binaries
        return AuditReport(
            needs=needs.majors(self.contents),
            gpu=GpuCode(
                sass=in_order(arch for binary in binaries for arch in binary.gpu.sass),
                ptx=in_order(arch for binary in binaries for arch in binary.gpu.ptx),
            ),
            glibc=newest(binary.symbol_floors.get("GLIBC") for binary in binaries),
            msvc_runtime=newest(binary.msvc_runtime for binary in binaries),
            libraries=tuple(needs.outside_libraries(self.contents)),
            problems=tuple(problems.find_problems(self.contents)),
            gpu_by_binary=if_different(
                GpuCode(sass=in_order(b.gpu.sass), ptx=in_order(b.gpu.ptx)) for b in binaries
            ),
            cpu_level=max((b.linkage.cpu_level for b in binaries if b.linkage.cpu_level > 1), default=None),
        )


def if_different(codes: Iterable[GpuCode]) -> tuple[GpuCode, ...]:
    """The distinct sets of GPU code, if there are several."""
    distinct = sorted(
        {code for code in codes if code.sass or code.ptx}, key=lambda code: (code.sass, code.ptx)
    )
    return tuple(distinct) if len(distinct) > 1 else ()


def inspect(path: Path) -> Inspection:
    if not (path.is_file() or path.is_dir()):
        raise UsageError(f"There is no file or directory at {path}.", "Check the path.")
    if path.is_file() and _starts_like_a_binary(path):
        return Inspection(_one_library(path))
    contents = Contents(path.name)
    with members(path) as found:
        for member in found:
            _add(contents, member)
    return Inspection(contents)


def _starts_like_a_binary(path: Path) -> bool:
    with path.open("rb") as stream:
        return stream.read(4).startswith(MAGICS)


def _one_library(path: Path) -> Contents:
    contents = Contents(path.name, packaged=False)
    _add(contents, file_member(path.name, path))
    if not contents.binaries:
        reason = contents.damaged.get(path.name, "it is neither a library nor a program")
        raise UsageError(f"Cannot read {path}: {reason}.", "Check the path, or copy the file again.")
    return contents


def _add(contents: Contents, member: Member) -> None:
    if not member.chunks:
        contents.links.append(PurePosixPath(member.name).name)
        return
    chunks = member.chunks()
    head = next(chunks, b"")
    try:
        if head.startswith(MAGICS):
            with member.as_file(head, chunks) as file:
                contents.binaries += filter(None, [read_binary(member.name, file)])
        elif member.name.endswith(".py") and member.size <= _LARGEST_SCRIPT:
            contents.preloads += [name.decode() for name in _CTYPES_CALL.findall(head + b"".join(chunks))]
        elif not head.startswith(_LINKER_SCRIPT):
            raise CorruptBinaryError("it is neither PE nor ELF")
    except CorruptBinaryError as reason:
        if _LIBRARY_NAME.fullmatch(member.name) or head.startswith(MAGICS[0]) or not contents.packaged:
            contents.damaged[member.name] = str(reason)
