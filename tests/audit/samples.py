"""Small binaries to audit: ELF from gcc, and PE written here. Wine loads the PE files in tests/diagnose."""

import shutil
import struct
import subprocess
import zipfile

from support import require

from matchforge.spec.manifest import BuildMetadata, ToolchainFacts

_BASE, _PAGE = 0x1000, 0x200


def elf(path, *, needs=(), strings=(), data=b"", source="", flags=()):
    """A shared library that imports `needs`. Stubs of those are linked against, and then deleted."""
    require(shutil.which("gcc"), "needs gcc")
    stubs = path.parent / ".stubs"
    stubs.mkdir(parents=True)
    link = ["gcc", "-shared", "-fPIC", "-xc", "-"]
    for name in needs:
        subprocess.run([*link, "-nostdlib", f"-Wl,-soname,{name}", "-o", stubs / name], input=b"", check=True)
    source += "\nint answer(void) { return 42; }\n"
    source += "".join(f'const char *text{n} = "{text}";\n' for n, text in enumerate(strings))
    source += f"const unsigned char blob[] = {{{','.join(map(str, data))}}};\n" if data else ""
    inputs = ["-xnone", "-Wl,--no-as-needed", *(stubs / name for name in needs)]
    subprocess.run(
        [*link, *inputs, f"-Wl,-soname,{path.name}", *flags, "-o", path], input=source.encode(), check=True
    )
    shutil.rmtree(stubs)
    return path


class _Section(bytearray):
    def add(self, content):
        """Append, and return its address."""
        self.extend(bytes(-len(self) % 8))
        self.extend(content)
        return _BASE + len(self) - len(content)

    def text(self, text):
        return self.add(text.encode() + b"\0")

    def thunks(self, symbols):
        names = [self.add(b"\0\0" + symbol.encode() + b"\0") for symbol in symbols]
        table = struct.pack(f"<{len(names) + 1}Q", *names, 0)
        return self.add(table), self.add(table)


def pe(path, *, needs=(), delayed=(), exports=("answer",), strings=(), data=b"", linker=(14, 40), cpu=0x8664):
    """A DLL whose exports return 0.

    `needs` may map each name to the symbols taken from it, and `exports` each name to code that runs first.
    """
    body = _Section()
    exports = exports if isinstance(exports, dict) else dict.fromkeys(exports, b"")
    needs = needs if isinstance(needs, dict) else dict.fromkeys(needs, ("answer",))
    tables = {0: _export_table(body, path.name, dict(sorted(exports.items())))}
    rows = [(*body.thunks(symbols), body.text(name)) for name, symbols in needs.items()]
    imports = b"".join(struct.pack("<5I", names, 0, 0, name, slots) for names, slots, name in rows)
    tables[1] = (body.add(imports + bytes(20)), len(imports) + 20) if rows else (0, 0)
    rows = [(*body.thunks(["answer"]), body.text(name), body.add(bytes(8))) for name in delayed]
    late = b"".join(
        struct.pack("<4I", 1, name, handle, slots) + struct.pack("<I12x", names)
        for names, slots, name, handle in rows
    )
    tables[13] = (body.add(late + bytes(32)), len(late) + 32) if rows else (0, 0)
    for content in (*(text.encode() + b"\0" for text in strings), data):
        body.add(content)
    body.extend(bytes(-len(body) % _PAGE))
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(_headers(len(body), tables, linker, cpu).ljust(_PAGE, b"\0") + body)
    return path


def _export_table(body, name, symbols):
    count = len(symbols)
    functions = body.add(
        struct.pack(f"<{count}I", *[body.add(code + b"\x31\xc0\xc3") for code in symbols.values()])
    )
    names = body.add(struct.pack(f"<{count}I", *[body.text(symbol) for symbol in symbols]))
    numbers = body.add(struct.pack(f"<{count}H", *range(count)))
    return body.add(struct.pack("<12x7I", body.text(name), 1, count, count, functions, names, numbers)), 40


def _headers(size, tables, linker, cpu):
    image = _BASE + size + -size % _BASE
    return b"".join(
        [
            struct.pack("<2s58xI4s", b"MZ", 64, b"PE"),
            struct.pack("<HH12xHH", cpu, 1, 240, 0x2022),
            struct.pack("<HBB20xQII", 0x20B, *linker, 0x180000000, _BASE, _PAGE),
            struct.pack("<6H4xII4xHH4Q4xI", 6, 0, 0, 0, 6, 0, image, _PAGE, 3, 0x160, *[0x1000] * 4, 16),
            *(struct.pack("<II", *tables.get(index, (0, 0))) for index in range(16)),
            struct.pack("<8s4I12xI", b".rdata", size, _BASE, size, _PAGE, 0xE0000040),
        ]
    )


def fatbin(sass=(), ptx=(), cuda=124):
    """The headers that nvcc writes, with no kernels. test_nvcc.py has the real thing."""
    cubin = struct.pack("<4s16xI", b"\x7fELF", cuda)
    entries = b"".join(
        struct.pack("<HHIQ8xHHI32x", kind, 0x101, 64, len(cubin), 0, major, arch) + cubin
        for kind, major, archs in ((2, 1, sass), (1, cuda // 10 - 4, ptx))
        for arch in archs
    )
    return struct.pack("<IHHQ", 0xBA55ED50, 1, 16, len(entries)) + entries


def wheel(path, *files, **named):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for file in files:
            archive.write(file, f"demo/{file.name}")
        for name, content in named.items():
            archive.writestr(name, content)
    return path


def label(os="windows", arch=(), **toolchain):
    facts = ToolchainFacts(name="test", compiler="msvc" if os == "windows" else "gcc", **toolchain)
    names = dict.fromkeys(("target", "variant", "package", "source"), "demo")
    return BuildMetadata(
        **names, version="1", build_number=1, os=os, python=None, toolchain=facts, arch=arch, key="0" * 64
    )
