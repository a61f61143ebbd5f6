import json
import os
import stat
import zipfile
from pathlib import Path

import pytest

from app.errors import UserError
from app.workflows.runtime.output import output_file, output_folder


def write(folder, files, kind="png"):
    with output_folder(folder, kind) as output:
        for name, text in files.items():
            output.path(name).write_text(text)


def contents(folder):
    files = [path for path in folder.rglob("*") if path.is_file() and not path.name.startswith(".")]
    return {path.relative_to(folder).as_posix(): path.read_text() for path in files}


def test_writing_again_replaces_our_files_and_keeps_all_others(tmp_path):
    out = tmp_path / "new" / "out"
    write(out, {"a/1.png": "old", "b/2.png": "gone", "edited.png": "old"})
    write(out, {"coco.json": "other kind"}, "coco")
    (out / "notes.txt").write_text("mine")
    (out / "edited.png").write_text("mine too")
    write(out, {"a/1.png": "new"})
    assert contents(out) == {"a/1.png": "new", "coco.json": "other kind", "notes.txt": "mine", "edited.png": "mine too"}
    assert not (out / "b").exists()


@pytest.mark.parametrize("ours_once", [False, True])
def test_a_file_that_we_did_not_write_stops_everything(tmp_path, ours_once):
    write(tmp_path, {"a": "old"} | ({"b": "old"} if ours_once else {}))
    (tmp_path / "b").write_text("mine")
    with pytest.raises(UserError, match="will not be overwritten"):
        write(tmp_path, {"a": "new", "b": "new"})
    assert contents(tmp_path) == {"a": "old", "b": "mine"}


def test_a_failure_leaves_nothing(tmp_path):
    with pytest.raises(UserError, match="No space"), output_folder(tmp_path / "out", "png") as output:
        output.path("a").write_text("half")
        raise OSError(28, "No space left on device")
    assert not list(tmp_path.iterdir())


def test_an_interrupted_replacement_says_so_and_can_be_repeated(tmp_path, monkeypatch):
    write(tmp_path, {"a": "old", "b": "old"})
    replace = Path.replace
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(Path, "replace", lambda self, to: 1 / 0 if self.name == "b" else replace(self, to))
        write(tmp_path, {"a": "new", "b": "new"})
    assert any(name.startswith("INCOMPLETE") for name in contents(tmp_path))
    write(tmp_path, {"a": "newer", "b": "newer"})
    assert contents(tmp_path) == {"a": "newer", "b": "newer"}


def test_neither_a_ledger_nor_a_link_leads_outside(tmp_path):
    write(tmp_path / "other", {"a": "keep"})
    write(tmp_path / "out", {"a": "keep"})
    ledger = tmp_path / "out" / ".crossview-png"
    ledger.write_text(json.dumps({"../other/a": json.loads(ledger.read_text())["a"]}))
    write(tmp_path / "out", {"b": "new"})
    (tmp_path / "out" / "link").symlink_to(tmp_path / "other")
    with pytest.raises(UserError, match="not a plain folder"):
        write(tmp_path / "out", {"link/c": "new"})
    assert contents(tmp_path / "other") == {"a": "keep"}


def test_one_file_and_an_archive(tmp_path):
    for text in ("first", "second"):
        with output_file(tmp_path / "a.json") as path:
            path.write_text(text)
        write(tmp_path / "a.zip", {"x/y.json": text})
        assert (
            (tmp_path / "a.json").read_text() == zipfile.ZipFile(tmp_path / "a.zip").read("x/y.json").decode() == text
        )
    (tmp_path / "a.json").write_text("mine")
    with pytest.raises(UserError, match="has changed"), output_file(tmp_path / "a.json"):
        pass


@pytest.mark.parametrize("name", ["out", "out.zip"])
def test_every_file_and_name_of_a_finished_output_is_on_disk(tmp_path, monkeypatch, name):
    synced, fsync = {}, os.fsync

    def note(descriptor):
        status = os.fstat(descriptor)
        synced[status.st_ino] = (
            {entry.name for entry in os.scandir(descriptor)} if stat.S_ISDIR(status.st_mode) else status.st_size
        )
        fsync(descriptor)

    monkeypatch.setattr(os, "fsync", note)
    for files in ({"a/b/1.png": "old", "a/c/2.png": "gone"}, {"a/b/1.png": "newer", "d/e/3.png": "new", "4.json": ""}):
        before = {path: path.stat().st_ino for path in tmp_path.rglob("*")}
        synced.clear()
        write(tmp_path / "new" / "deeper" / name, files)
        for path in tmp_path.rglob("*"):
            if path.is_file():
                assert synced[path.stat().st_ino] == path.stat().st_size
            if path.is_file() or path not in before:
                assert path.name in synced[path.parent.stat().st_ino]


def test_an_unknown_users_home_is_an_ordinary_name(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write(Path("~no-such-user/out"), {"a": "1"})
    with output_file(Path("~no-such-user/b")) as path:
        path.write_text("2")
    assert contents(tmp_path) == {"~no-such-user/out/a": "1", "~no-such-user/b": "2"}
