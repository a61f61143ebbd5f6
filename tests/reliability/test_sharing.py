"""Several processes on one project, and upgrades."""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import alembic.op
import pytest

from app.errors import UserError
from app.project import Project, StorageError
from app.project.claim import Claim
from app.project.health import CURRENT
from tests import datasets
from tests.reliability.looking import contents, keeps, leftovers, rows, sql, to_format

SERVER = """
import pathlib, sys
from app.project import Project
project = Project(pathlib.Path(sys.argv[1]))
project.claim_for_serving()
project.claim_for_serving("http://127.0.0.1:7861/")
print(flush=True)
input()
"""


def test_a_second_server_is_told_of_the_first_until_that_is_killed(folder, tmp_path, crossview):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", SERVER, folder], **pipes) as first, closing(Project(folder)) as second:
        first.stdout.readline()
        for _ in range(2):
            with pytest.raises(UserError, match=rf"served at http://127.0.0.1:7861/ \(process {first.pid} on"):
                second.claim_for_serving()
        datasets.write_processed(tmp_path / "more", "uid-2")
        for command in (("import", tmp_path / "more"), ("export", tmp_path / "out"), ("backup", tmp_path / "a.zip")):
            assert crossview(*command)[0] == 0
        assert "not empty" in crossview("restore", tmp_path / "a.zip")[2]
        first.kill()
        first.wait()
        second.claim_for_serving()
    with closing(Project(folder)) as third:
        third.claim_for_serving()


def test_only_the_writes_of_others_are_news(folder):
    with closing(Project(folder)) as project, closing(Project(folder)) as other:
        news = [project.written_elsewhere()]
        for who in (project, other, project):
            with who.write() as writer:
                writer.set_setting("count", len(news))
            news += project.written_elsewhere(), project.written_elsewhere()
    assert news == [False, False, False, True, False, False, False]


@pytest.mark.parametrize("format", [None, "1"])
def test_commands_that_start_together_make_or_upgrade_a_project_once(folder, tmp_path, format):
    if format:
        to_format(folder / "project.sqlite", format)
    place = folder if format else tmp_path / "new"

    def add_take(number):
        with closing(Project(place)) as project, project.write() as writer:
            writer.add_take(f"take {number}")

    with ThreadPoolExecutor(4) as threads:
        list(threads.map(add_take, range(4)))
    assert len(sql(place / "project.sqlite", "SELECT id FROM takes WHERE name LIKE 'take %'")) == 4


@pytest.mark.parametrize("format", range(1, int(CURRENT)))
def test_an_upgrade_keeps_a_copy_and_every_row(folder, format):
    to_format(folder / "project.sqlite", str(format))
    before = rows(folder / "project.sqlite")
    Project(folder).close()
    assert rows(folder / f"backups/format-{format}.sqlite") == before
    assert keeps(before, rows(folder / "project.sqlite"))


def test_an_upgrade_that_fails_in_its_last_part_changes_nothing(folder, monkeypatch):
    to_format(folder / "project.sqlite", "1")
    before, create = (folder / "project.sqlite").read_bytes(), alembic.op.create_table
    monkeypatch.setattr(
        alembic.op, "create_table", lambda name, *parts, **more: create(name.replace("logins", "takes"), *parts, **more)
    )
    with pytest.raises(StorageError, match="Nothing was changed"):
        Project(folder)
    assert (folder / "project.sqlite").read_bytes() == before and not leftovers(folder)


def test_no_upgrade_runs_under_a_server(folder):
    to_format(folder / "project.sqlite", "1")
    server = Claim(folder)
    server.take("already served at http://127.0.0.1:7861/", "")
    before = contents(folder)
    with pytest.raises(UserError, match=r"7861.*Stop that server"):
        Project(folder)
    assert contents(folder) == before
    server.release()


def test_a_command_stops_writing_when_a_newer_release_upgrades_its_project(folder):
    with closing(Project(folder)) as project:
        sql(project.database, "UPDATE alembic_version SET version_num = '999'")
        with pytest.raises(StorageError, match="newer"), project.write():
            pass
