import shutil
import sqlite3
from contextlib import closing

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from app.errors import UserError
from app.masks.rle import Rle
from app.project import Annotation, How, Place, Project, State, StepUndone
from app.project.schema import metadata
from app.project.undo import redo, undo

PLACE = Place(1, 1, 0)


def mask(number, how=How.DRAWN):
    return Annotation(
        State.SUGGESTED if how.by_model else State.ACCEPTED, Rle(1, 9, f"{number}1{8 - number}"), how, "a"
    )


@pytest.fixture
def project(tmp_path):
    project = Project(tmp_path / "my project?#1")
    with project.write() as writer:
        take_id = writer.add_take("take")
        size = {"width": 9, "height": 1, "frame_count": 1, "frame_index": b""}
        writer.add_view(take_id, "ego", "ego", path=project.media / "a.png", **size)
        writer.add_object(writer.begin_step(take_id, "a", "new"), "cup")
    yield project
    project.close()


def write(project, annotation, author="a"):
    with project.write() as writer:
        step = writer.begin_step(1, author, "edit")
        writer.put(step, [(PLACE, annotation)])
    return step


def now(project):
    with project.read() as reader:
        return reader.annotation(PLACE)


def test_the_migrations_build_the_schema(project):
    with project.read() as reader:
        assert compare_metadata(MigrationContext.configure(reader.connection), metadata) == []


def test_every_change_is_a_revision(project):
    changes = [mask(1, How.MATCHED), mask(2), None, mask(3)]
    for change in changes:
        write(project, change)
    with project.read() as reader:
        assert [version.annotation for version in reader.history(PLACE)] == changes[::-1]


@pytest.mark.parametrize("how", [how for how in How if not how.by_model])
def test_a_model_never_overwrites_a_person(project, how):
    write(project, mask(1, how))
    write(project, mask(2, How.TRACKED))
    assert now(project) == mask(1, how)


def test_undo_and_redo_leave_a_later_edit_by_someone_else(project):
    write(project, mask(1))
    mine = write(project, mask(2))
    write(project, mask(3), "b")
    for travel in (undo, redo):
        with project.write() as writer:
            travel(writer, mine)
        assert now(project) == mask(3)


def test_nothing_joins_an_undone_step(project):
    step = write(project, mask(1))
    with project.write() as writer:
        undo(writer, step)
    with pytest.raises(StepUndone), project.write() as writer:
        writer.put(step, [(PLACE, mask(2, How.MATCHED))])
    assert now(project) is None


def test_a_failed_write_leaves_nothing(project):
    with pytest.raises(ZeroDivisionError), project.write() as writer:
        writer.put(writer.begin_step(1, "a", "edit"), [(PLACE, mask(1))])
        raise ZeroDivisionError
    assert now(project) is None


def test_a_project_folder_can_move(project, tmp_path):
    project.close()
    moved = Project(shutil.move(project.folder, tmp_path / "elsewhere"))
    with moved.read() as reader:
        assert reader.view(1).path == tmp_path / "elsewhere/media/a.png"


def test_a_damaged_file_is_named_and_left_alone(tmp_path):
    (tmp_path / "project.sqlite").write_bytes(b"not a database" * 100)
    with pytest.raises(UserError, match="not a database"):
        Project(tmp_path)
    assert (tmp_path / "project.sqlite").read_bytes() == b"not a database" * 100


def test_a_project_of_a_later_release_is_refused(project):
    with closing(sqlite3.connect(project.folder / "project.sqlite")) as connection, connection:
        connection.execute("UPDATE alembic_version SET version_num = '999'")
    with pytest.raises(UserError, match="newer"):
        Project(project.folder)
