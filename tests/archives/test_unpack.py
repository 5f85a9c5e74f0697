import io
import os
import tarfile
import zipfile

import pytest
from support.sample import tar_of

from matchforge.archives.unpack import unpack
from matchforge.errors import UsageError
from matchforge.files import walk_files

FILE, SYMLINK, HARDLINK = tarfile.REGTYPE, tarfile.SYMTYPE, tarfile.LNKTYPE
REAL_LINKS = pytest.mark.skipif(os.name == "nt", reason="links are copied on Windows")


def make_tar(path, members):
    with tarfile.open(path, "w") as archive:
        for name, kind, link in members:
            member = tarfile.TarInfo(name)
            member.type, member.linkname, member.size = kind, link, 1 if kind == FILE else 0
            archive.addfile(member, io.BytesIO(b"x"))
    return path


def names(folder):
    return [name for name, _ in walk_files(folder)]


@pytest.mark.parametrize(
    "members",
    [
        [("../outside", FILE, "")],
        [("a\\..\\..\\outside", FILE, "")],
        [("{tmp}/outside", FILE, "")],
        [("C:/outside", FILE, "")],
        [("a", FILE, ""), ("link", SYMLINK, "{tmp}")],
        [("a", FILE, ""), ("link", SYMLINK, "../.."), ("link/outside", FILE, "")],
        [("a", FILE, ""), ("link", HARDLINK, "../../secret")],
        pytest.param([("top/a", FILE, ""), ("top/link", SYMLINK, "../top/a")], marks=REAL_LINKS),
        pytest.param(
            [("a", FILE, ""), ("up", SYMLINK, "here/.."), ("here", SYMLINK, ".")],
            marks=REAL_LINKS,
        ),
    ],
)
def test_nothing_is_written_outside(tmp_path, members):
    (tmp_path / "secret").write_text("secret")
    filled = [(name.format(tmp=tmp_path), kind, link.format(tmp=tmp_path)) for name, kind, link in members]
    with pytest.raises(UsageError, match="leads outside"):
        unpack(make_tar(tmp_path / "bad.tar", filled), tmp_path / "dest")
    assert names(tmp_path) == ["bad.tar", "secret"]


def test_a_zip_cannot_lead_outside_either(tmp_path):
    with zipfile.ZipFile(tmp_path / "bad.zip", "w") as archive:
        archive.writestr("../../outside", "x")
    with pytest.raises(UsageError, match="leads outside"):
        unpack(tmp_path / "bad.zip", tmp_path / "dest")
    assert names(tmp_path) == ["bad.zip"]


def test_links_that_stay_inside_work(tmp_path):
    members = [("top/lib/a.1", FILE, ""), ("top/lib/a", SYMLINK, "a.1"), ("top/b", HARDLINK, "top/lib/a.1")]
    unpack(make_tar(tmp_path / "good.tar", members), tmp_path / "dest")
    assert [path.read_text() for _, path in walk_files(tmp_path / "dest")] == ["x"] * 3


def test_archives_merge_without_their_top_folder(tmp_path):
    for name in ("one", "two"):
        (tmp_path / name).write_bytes(tar_of({f"{name}-1.0/bin/{name}": "", f"{name}-1.0/LICENSE": name}))
        unpack(tmp_path / name, tmp_path / "dest")
    assert names(tmp_path / "dest") == ["LICENSE", "bin/one", "bin/two"]


def test_one_folder_of_a_deb(tmp_path):
    data = tar_of({"./usr/include/a/a.h": "", "./usr/include/b/b.h": ""})
    parts = {"debian-binary": b"2.0\n", "control.tar.gz": b"odd", "data.tar.gz": data}
    members = (f"{n:<48}{len(b):<10}`\n".encode() + b + b"\n" * (len(b) % 2) for n, b in parts.items())
    (tmp_path / "a.deb").write_bytes(b"!<arch>\n" + b"".join(members))
    unpack(tmp_path / "a.deb", tmp_path / "dest", "usr/include/a")
    assert names(tmp_path / "dest") == ["a.h"]
    with pytest.raises(UsageError, match="no directory usr/lib"):
        unpack(tmp_path / "a.deb", tmp_path / "dest", "usr/lib")


@pytest.mark.parametrize(
    "content", [b"", b"<html>", b"PK\3\4", tar_of({"a": os.urandom(9000).hex()})[:-4000]], ids=range(4)
)
def test_a_damaged_archive_leaves_nothing(tmp_path, content):
    (tmp_path / "a").write_bytes(content)
    with pytest.raises(UsageError, match="damaged"):
        unpack(tmp_path / "a", tmp_path / "dest")
    assert names(tmp_path) == ["a"]


def test_a_bomb_is_refused_by_its_declared_size(tmp_path):
    member = tarfile.TarInfo("huge")
    member.size = 1 << 40
    (tmp_path / "bomb.tar").write_bytes(member.tobuf(tarfile.GNU_FORMAT) + bytes(1024))
    with pytest.raises(UsageError, match="past the limits .* 64 GiB"):
        unpack(tmp_path / "bomb.tar", tmp_path / "dest")


@pytest.mark.parametrize("method", [zipfile.ZIP_DEFLATED, zipfile.ZIP_BZIP2, zipfile.ZIP_LZMA])
def test_a_zip_with_any_byte_changed_unpacks_or_is_refused(tmp_path, method):
    with zipfile.ZipFile(path := tmp_path / "a.zip", "w", method) as archive:
        archive.writestr("é.txt", "some text")
    whole, refused = path.read_bytes(), 0
    for at in range(len(whole)):
        path.write_bytes(whole[:at] + b"\xff" + whole[at + 1 :])
        try:
            unpack(path, tmp_path / str(at))
        except UsageError:
            refused += 1
    assert 0 < refused < len(whole)
