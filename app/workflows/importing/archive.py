"""Unpacks a zip archive that may be damaged or hostile."""

import lzma
import shutil
import stat
import zipfile
import zlib
from pathlib import Path, PureWindowsPath

from app.errors import UserError
from app.project.health import FULL
from app.workflows.exporting import backup
from app.workflows.importing.tree import is_system_file
from app.workflows.runtime.progress import Progress

MAX_FILES = 2_000_000
MAX_GROWTH = 100
"""How many times its own size an archive may unpack to, beyond `_ALWAYS_ALLOWED` bytes."""
_ALWAYS_ALLOWED = 1 << 30
_BLOCK = 1 << 22
_UTF8_FLAG = 0x800
_Members = list[tuple[zipfile.ZipInfo, tuple[str, ...]]]


def unpack(archive: Path, folder: Path, progress: Progress) -> str | None:
    """Return a warning if some names may have come out wrong."""
    try:
        with zipfile.ZipFile(archive) as opened:
            if opened.comment == backup.MARK:
                raise UserError(f"{archive.name} is a backup of a whole project. Open it with `crossview restore`.")
            members = _members(archive, opened)
            total, done = sum(member.file_size for member, _ in members), 0
            folder.mkdir(parents=True)
            if total > max(_ALWAYS_ALLOWED, MAX_GROWTH * archive.stat().st_size):
                raise UserError(f"{archive.name} unpacks to over {MAX_GROWTH} times its size, which is past the limit.")
            if total > shutil.disk_usage(folder).free:
                raise UserError(f"{archive.name} unpacks to {total / 1e9:,.1f} GB, more than the project's disk has.")
            for member, parts in members:
                target = folder.joinpath(*parts)
                target.parent.mkdir(parents=True, exist_ok=True)
                with opened.open(member) as source, target.open("xb") as file:
                    while block := source.read(_BLOCK):
                        done += file.write(block)
                        progress(done, total)
            return _encoding_warning(archive, members)
    except FileExistsError as error:
        raise UserError(f"{archive.name} holds two entries called {Path(error.filename).name}.") from error
    except (zipfile.BadZipFile, zlib.error, lzma.LZMAError, EOFError, ValueError) as error:
        raise UserError(f"{archive.name} is cut off, damaged or not a zip archive.") from error
    except RuntimeError as error:
        raise UserError(f"{archive.name} has a password or an unusual compression. Unpack it first.") from error
    except OSError as error:
        if error.errno in FULL:
            raise
        raise UserError(f"Cannot unpack {archive.name}: {error.strerror or error}.") from error


def _members(archive: Path, opened: zipfile.ZipFile) -> _Members:
    if len(opened.filelist) > MAX_FILES:
        raise UserError(f"{archive.name} is past the limit of {MAX_FILES:,} files.")
    members = []
    for member in opened.filelist:
        name = _unicode_name(member) or member.filename
        path = PureWindowsPath(name)
        drives = [PureWindowsPath(part).drive for part in path.parts]
        if path.anchor or ".." in path.parts or any(drives) or stat.S_ISLNK(member.external_attr >> 16):
            raise UserError(f"{archive.name} holds {name}, which is a link or lies outside the archive's own folder.")
        if path.parts and not name.endswith(("/", "\\")) and not any(map(is_system_file, path.parts)):
            members.append((member, path.parts))
    return members


def _unicode_name(member: zipfile.ZipInfo) -> str | None:
    """Return None for a name in a code page. An archive does not say which, and zipfile takes it for DOS's."""
    if member.flag_bits & _UTF8_FLAG:
        return member.filename
    try:
        # macOS writes UTF-8 without saying so.
        return member.filename.encode("cp437").decode()
    except UnicodeEncodeError:
        # zipfile found the name in the entry's Unicode field.
        return member.filename
    except UnicodeDecodeError:
        return None


def _encoding_warning(archive: Path, members: _Members) -> str | None:
    if name := next((member.filename for member, _ in members if _unicode_name(member) is None), None):
        return (
            f"{archive.name} has file names in an encoding other than UTF-8, so they may be garbled, as in {name}. "
            "Unpack it where it was made and import the folder, or pack it again with UTF-8 names."
        )
    return None
