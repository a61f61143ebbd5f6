"""Messages that wait for one person until they have a take open."""

from app.project import Reader, Writer
from app.workflows.runtime.workspace import Workspace

_MOST_KEPT = 5


def leave(writer: Writer, person: str, take_id: int, text: str) -> None:
    notices = dict.fromkeys([*waiting(writer, person, take_id), text])
    writer.set_setting(_key(person, take_id), list(notices)[-_MOST_KEPT:])


def waiting(reader: Reader, person: str, take_id: int) -> list[str]:
    return reader.setting(_key(person, take_id), [])


def dismiss(workspace: Workspace, take_id: int, text: str) -> None:
    with workspace.project.write() as writer:
        if text in (notices := waiting(writer, workspace.author, take_id)):
            writer.set_setting(_key(workspace.author, take_id), [each for each in notices if each != text])


def _key(person: str, take_id: int) -> str:
    return f"notices/{take_id}/{person}"
