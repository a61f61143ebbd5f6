import shutil
import threading
import zipfile

import pytest

from app.errors import UserError
from app.workflows import exporting
from app.workflows.exporting.backup import back_up, restore
from app.workflows.runtime.workspace import Workspace
from app.workflows.takes import create_take
from model_zoo.registry import MATCHERS
from tests import datasets, scenes
from tests.media_files import write_picture
from tests.reliability.looking import contents, leftovers, reopened, rows, sql, to_format, zipped

TRAINED = {"heads/a/head.safetensors": b"head", "models/savax-1/model.safetensors": b"weights"}


def add_trained(workspace):
    for name, content in TRAINED.items():
        (workspace.project.folder / name).parent.mkdir(parents=True)
        (workspace.project.folder / name).write_bytes(content)
    workspace.models.choose(head="heads/a", detector=str(workspace.project.folder / "models/savax-1"))


def test_a_backup_holds_the_work_and_names_what_it_leaves_out(folder, tmp_path, crossview):
    with Workspace(folder) as workspace:
        add_trained(workspace)
        workspace.models.choose(objectrelator=str(tmp_path / "weights"))
        scenes.photo_take(workspace, tmp_path, name="elsewhere")
        scenes.photo_take(workspace, folder, name="beside")
        create_take(workspace, "odd", write_picture(tmp_path / "~a: é.png"), [scenes.OVERHEAD], copy=True)
        (workspace.project.cache / "preview").write_bytes(b"disposable")
    status, said, notes = crossview("backup", tmp_path / "backups")
    (file,) = (tmp_path / "backups").iterdir()
    assert status == 0 and f"12 files to {file}" in said and file.stat().st_mode & 0o077 == 0
    assert notes.split()[-3:] == [str(tmp_path / name) for name in ("elsewhere/0.png", "elsewhere/ego.png", "weights")]

    original = folder.rename(tmp_path / "original")
    status, said, notes = crossview("restore", file)
    assert status == 0 and "12 files" in said and notes.split()[-1] == str(tmp_path / "weights")
    kept, restored = (
        {name: data for name, data in contents(each).items() if "/" in name} for each in (original, folder)
    )
    assert kept == restored | {"cache/preview": b"disposable"} and "cache/preview" not in restored
    before, after = (rows(each / "project.sqlite") | {"settings": None} for each in (original, folder))
    assert before == after


def test_backups_made_during_edits_and_uploads_hold_all_that_was_saved(folder, tmp_path):
    saved, stop = [], threading.Event()

    def work(workspace):
        while not stop.is_set():
            take = create_take(workspace, f"take {len(saved)}", tmp_path / "a.png", [tmp_path / "a.png"], copy=True)
            datasets.put(workspace, "cup", "a", 0, datasets.ring(), take_id=take)
            saved.append((f"take {len(saved)}", "cup", "a", 0))

    write_picture(tmp_path / "a.png")
    with Workspace(folder) as workspace:
        workspace.project.claim_for_serving()
        (editor := threading.Thread(target=work, args=[workspace])).start()
        promised = []
        while editor.is_alive() and len(set(promised)) < 4:
            promised.append(len(saved))
            back_up(folder, tmp_path / f"{len(promised)}.zip")
        assert editor.is_alive()
        stop.set()
        editor.join()
    for number, count in enumerate(promised, 1):
        assert not restore(tmp_path / f"{number}.zip", tmp_path / str(number)).missing
        with reopened(tmp_path / str(number)) as restored:
            assert set(saved[:count]) <= datasets.labels(restored).keys()


def test_neither_command_overwrites_anything(folder, tmp_path):
    back_up(folder, tmp_path / "a.zip")
    before = contents(tmp_path)
    for out in ("a.zip", "set.zip"):
        with pytest.raises(UserError, match="will not be overwritten"):
            back_up(folder, tmp_path / out)
    for place in (folder, tmp_path / "set", tmp_path / "set.zip"):
        with pytest.raises(UserError, match="will not be overwritten"):
            restore(tmp_path / "a.zip", place)
    with pytest.raises(UserError, match="no project"):
        back_up(tmp_path / "mistyped", tmp_path / "b.zip")
    assert contents(tmp_path) == before and not (tmp_path / "mistyped").exists()


def rewritten(file, change):
    with zipfile.ZipFile(file) as archive:
        database = archive.extract("project.sqlite", file.parent / "unpacked")
    change(database)
    with zipfile.ZipFile(file, "w") as archive:
        archive.comment = b"Crossview backup"
        archive.write(database, "project.sqlite")


def flipped(file):
    data = bytearray(file.read_bytes())
    with zipfile.ZipFile(file) as archive:
        data[archive.getinfo("project.sqlite").compress_size // 2] ^= 1
    file.write_bytes(data)


FAULTS = {
    "damaged, so": flipped,
    "cut off": lambda file: file.write_bytes(file.read_bytes()[:-200]),
    "not written by": lambda file: zipped(file.parent / "set").replace(file),
    "not a file": lambda file: file.unlink(),
    "refers to a missing": lambda file: rewritten(file, lambda path: sql(path, "DELETE FROM steps")),
    "newer": lambda file: rewritten(file, lambda path: sql(path, "UPDATE alembic_version SET version_num = '99'")),
}


@pytest.mark.parametrize("message", FAULTS)
def test_a_bad_backup_restores_nothing(folder, tmp_path, message):
    FAULTS[message](back_up(folder, tmp_path / "a.zip").path)
    with pytest.raises(UserError, match=message):
        restore(tmp_path / "a.zip", tmp_path / "new")
    assert not (tmp_path / "new").exists() and not leftovers(tmp_path)


def test_an_old_format_is_backed_up_as_it_is_and_restored_into_an_empty_folder(folder, tmp_path):
    to_format(folder / "project.sqlite", "1")
    before = contents(folder)
    (tmp_path / "mounted").mkdir()
    restore(back_up(folder, tmp_path).path, tmp_path / "mounted")
    with reopened(tmp_path / "mounted") as workspace:
        assert len(datasets.labels(workspace)) == 3 and contents(folder) == before


def test_a_later_export_adds_to_a_restored_project_and_is_not_mistaken_for_its_new_work(workspace, tmp_path):
    scenes.photo_take(workspace, tmp_path, name="before")
    datasets.put(workspace, "cup", "ego", 0, datasets.ring())
    key = workspace.key
    back_up(workspace.project.folder, tmp_path / "a.zip")
    scenes.photo_take(workspace, tmp_path, name="lost")
    for take, name, view in ((1, "cup", "0"), (1, "lost bowl", "ego"), (2, "pan", "ego")):
        datasets.put(workspace, name, view, 0, datasets.ring(shift=5), take_id=take)
    exporting.export(workspace, tmp_path / "export", "coco")

    with Workspace(restore(tmp_path / "a.zip", tmp_path / "restored").path) as restored:
        scenes.photo_take(restored, tmp_path, name="new")
        datasets.put(restored, "new fork", "0", 0, datasets.ring(shift=9))
        new = datasets.labels(restored)
        datasets.imported(restored, tmp_path / "export")
        assert datasets.labels(restored) == datasets.labels(workspace) | new
        assert list(datasets.views(restored)) == ["before", "new", "lost"] and restored.key != key


@pytest.mark.parametrize("through_a_link", [False, True])
def test_a_moved_project_needs_nothing_from_where_it_was(tmp_path, through_a_link):
    (tmp_path / "old").mkdir()
    (tmp_path / "link").symlink_to(tmp_path / "old")
    datasets.write_raw(tmp_path / "raw")
    datasets.write_processed(tmp_path / "old/project/own")
    with Workspace(tmp_path / ("link" if through_a_link else "old") / "project") as workspace:
        datasets.imported(workspace, zipped(tmp_path / "raw"))
        datasets.imported(workspace, tmp_path / "old/project/own")
        create_take(workspace, "upload", scenes.WRIST, [scenes.OVERHEAD], copy=True)
        add_trained(workspace)
        key, labels = workspace.key, datasets.labels(workspace)
    moved = shutil.move(tmp_path / "old/project", tmp_path / "new place")
    assert str(tmp_path) not in str(rows(moved / "project.sqlite"))
    with reopened(moved) as workspace:
        assert (workspace.key, datasets.labels(workspace)) == (key, labels)
        assert workspace.models.choices.detector == str(moved / "models/savax-1")
        assert workspace.models.as_chosen(MATCHERS.spec("zeroshot")).checkpoint == moved / "heads/a"
