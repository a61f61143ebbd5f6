"""Unpacks a zip archive that may be damaged or hostile."""

import lzma
import shutil
import stat
import zipfile
import zlib
from contextlib import suppress
from pathlib import Path, PureWindowsPath

from app.errors import UserError
from app.project.health import FULL
from app.workflows import backup
from app.workflows.importing.tree import is_system_file
from app.workflows.progress import Progress

MAX_FILES = 2_000_000
MAX_GROWTH = 100
"""How many times its own size an archive may unpack to, beyond `_ALWAYS_ALLOWED` bytes."""
_ALWAYS_ALLOWED = 1 << 30
_BLOCK = 1 << 22
_UTF8_FLAG = 0x800


def unpack(archive: Path, folder: Path, progress: Progress) -> None:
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


def _members(archive: Path, opened: zipfile.ZipFile) -> list[tuple[zipfile.ZipInfo, tuple[str, ...]]]:
    if len(opened.filelist) > MAX_FILES:
        raise UserError(f"{archive.name} is past the limit of {MAX_FILES:,} files.")
    members = []
    for member in opened.filelist:
        name = member.filename
        if not member.flag_bits & _UTF8_FLAG:
            # macOS writes UTF-8 without saying so.
            with suppress(UnicodeError):
                name = name.encode("cp437").decode()
        path = PureWindowsPath(name)
        drives = [PureWindowsPath(part).drive for part in path.parts]
        if path.anchor or ".." in path.parts or any(drives) or stat.S_ISLNK(member.external_attr >> 16):
            raise UserError(f"{archive.name} holds {name}, which is a link or lies outside the archive's own folder.")
        if path.parts and not name.endswith(("/", "\\")) and not any(map(is_system_file, path.parts)):
            members.append((member, path.parts))
    return members
