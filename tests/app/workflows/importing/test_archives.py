import shutil
import stat
import zipfile
from pathlib import Path

import pytest

from app.errors import UserError
from app.workflows.importing import Importer, archive
from app.workflows.runtime.workspace import Workspace
from tests.app.workflows.importing.test_folders import make
from tests.datasets import imported, labels, ring, save, views, write_coco, write_processed, write_raw


def write_pairs(root):
    make(root, "s/ego.jpg s/ego.png s/exo.jpg s/exo.png")
    files = {"query_image": "s/ego.jpg", "query_labels": "s/ego.png"}
    save(root / "pairs.json", [files | {"target_image": "s/exo.jpg", "target_labels": "s/exo.png"}])


WRITERS = {
    "raw": write_raw,
    "processed": write_processed,
    "coco": lambda root: write_coco(root, {"images/a.jpg": [("tasse à thé", ring())]}),
    "png": lambda root: make(root, "ego.mp4 exo/0.jpg exo/1.jpg masks/ego/1.png masks/exo/0.png"),
    "pairs": write_pairs,
}


def kept(workspace):
    return sorted(path.name for path in workspace.project.media.rglob("*") if path.is_file())


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
@pytest.mark.parametrize("kind", WRITERS)
def test_a_set_as_people_pack_it_gives_what_a_clean_one_does(workspace, tmp_path, kind, encoding):
    root = tmp_path / "packed" / "Downloads" / "set"
    WRITERS[kind](root)
    with Workspace(tmp_path / "clean") as clean:
        imported(clean, root)
        expected = labels(clean), views(clean)
    for path in [path for path in root.rglob("*") if path.is_file()]:
        if path.suffix == ".json":
            path.write_text(path.read_text().replace(", ", ",\r\n"), encoding)
        for stray in (f"._{path.name}", ".DS_Store", "Thumbs.db", "desktop.ini"):
            path.with_name(stray).write_bytes(b"\0\5\26\7")
        path.rename(path.with_suffix(path.suffix.upper()))
    shutil.copytree(root, tmp_path / "packed" / "__MACOSX")
    packed = tmp_path / "Set.ZIP"
    shutil.move(shutil.make_archive(tmp_path / "set", "zip", tmp_path / "packed"), packed)
    imported(workspace, packed)
    assert expected[0] and (labels(workspace), views(workspace)) == expected
    footage = kept(workspace)
    assert footage and all(name.endswith((".JPG", ".MP4")) for name in footage)
    assert [imported(workspace, path).unchanged for path in (packed, tmp_path / "packed")] == [1, 1]
    assert kept(workspace) == footage


def test_loose_uploads_are_one_folder(workspace, tmp_path):
    file = write_coco(tmp_path / "upload", {"images/a.jpg": [("cup", ring())]})
    assert Importer(workspace).from_uploads([file, tmp_path / "upload/images/a.jpg"]).masks == 1
    assert kept(workspace) == ["a.jpg"]


@pytest.mark.parametrize("name", ["../../../out.jpg", "..\\..\\..\\out.jpg", "{root}/out.jpg", "C:/out.jpg", "link"])
def test_an_archive_cannot_write_outside(workspace, tmp_path, name):
    member = zipfile.ZipInfo(name.format(root=tmp_path))
    member.external_attr = (stat.S_IFLNK if name == "link" else stat.S_IFREG) << 16
    with zipfile.ZipFile(tmp_path / "set.zip", "w") as packed:
        packed.writestr(member, "..")
    with pytest.raises(UserError, match=r"set\.zip holds .* outside"):
        Importer(workspace).from_path(tmp_path / "set.zip")
    assert not list(tmp_path.rglob("*out.jpg")) and not list(workspace.project.media.iterdir())


def test_a_cut_off_or_swollen_archive_is_refused(workspace, tmp_path, monkeypatch):
    with zipfile.ZipFile(tmp_path / "set.zip", "w", zipfile.ZIP_DEFLATED) as packed:
        packed.writestr("ego.mp4", bytes(1 << 20))
    (tmp_path / "cut.zip").write_bytes((tmp_path / "set.zip").read_bytes()[:500])
    monkeypatch.setattr(archive, "_ALWAYS_ALLOWED", 1000)
    for name, cause in (("set.zip", "100 times its size"), ("cut.zip", "cut off")):
        with pytest.raises(UserError, match=f"{name} .*{cause}"):
            Importer(workspace).from_path(tmp_path / name)
    assert not list(workspace.project.media.iterdir())


def pack_with_code_page(root, packed, name, encoding):
    """Pack as Windows does. zipfile itself writes only ASCII and UTF-8, so `name` is put in afterwards."""
    stand_in = "Q" * len(name.encode(encoding))
    with zipfile.ZipFile(packed, "w") as opened:
        for file in (path for path in root.rglob("*") if path.is_file()):
            opened.write(file, file.relative_to(root).as_posix().replace(name, stand_in))
    packed.write_bytes(packed.read_bytes().replace(f"{stand_in}.".encode(), f"{name}.".encode(encoding)))
    return packed


@pytest.mark.parametrize(("name", "encoding"), [("杯子", "gbk"), ("コップ", "shift_jis"), ("чашка", "cp866")])
def test_names_in_a_code_page_are_given_as_the_cause(workspace, tmp_path, name, encoding):
    write_coco(tmp_path / "coco", {f"{name}.jpg": [("cup", ring())], "plain.jpg": [("cup", ring())]})
    report = Importer(workspace).from_path(pack_with_code_page(tmp_path / "coco", tmp_path / "a.zip", name, encoding))
    assert "a.zip has file names in an encoding other than UTF-8" in report.failures[0]
    assert "is not in" not in report.failures[0] and list(views(workspace)) == ["plain"]
    bare = pack_with_code_page(make(tmp_path / "bare", f"{name}.jpg"), tmp_path / "b.zip", name, encoding)
    assert "encoding other than UTF-8" in imported(workspace, bare).lines()[-1]


@pytest.mark.parametrize(("name", "encoding"), [("杯子", "utf-8"), ("café", "cp437")])
def test_unmarked_utf8_and_dos_names_are_read(workspace, tmp_path, name, encoding):
    write_coco(tmp_path / "coco", {f"{name}.jpg": [("cup", ring())]})
    imported(workspace, pack_with_code_page(tmp_path / "coco", tmp_path / "a.zip", name, encoding))
    assert list(views(workspace)) == [name]


def test_an_unknown_users_home_is_a_missing_path(workspace, tmp_path):
    with pytest.raises(UserError, match="does not exist"):
        Importer(workspace).from_path(Path("~nobody-at-all/set"))
    with pytest.raises(UserError, match="is not a folder"):
        Importer(workspace, media=Path("~nobody-at-all/set")).from_path(tmp_path)
