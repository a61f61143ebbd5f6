"""The files that an import may read. A name that comes from a file can only lead to something inside them."""

import os
import re
from collections import defaultdict
from collections.abc import Collection, Iterator
from contextlib import suppress
from functools import cached_property, lru_cache
from itertools import takewhile
from operator import eq
from pathlib import Path
from typing import NamedTuple

from app.errors import UserError
from app.formats.names import folded, natural, printable
from app.workflows.takes.identity import fingerprint

MAX_DEPTH = 12
_SYSTEM = re.compile(r"[.~$].*|__MACOSX|@eaDir|Thumbs\.db|desktop\.ini|System Volume Information", re.I | re.S)


def is_system_file(name: str) -> bool:
    return bool(_SYSTEM.fullmatch(name))


class Listing(NamedTuple):
    folder: Path
    folders: dict[str, str]
    files: dict[str, str]
    """Each name by its `folded` form."""

    def subfolders(self) -> list[Path]:
        return [self.folder / name for name in sorted(self.folders.values(), key=natural)]

    def has(self, suffixes: Collection[str]) -> bool:
        return any(key[key.rfind(".") :] in suffixes for key in self.files)

    def files_like(self, suffixes: Collection[str]) -> list[Path]:
        names = (name for key, name in self.files.items() if key[key.rfind(".") :] in suffixes)
        return [self.folder / name for name in sorted(names, key=natural)]


class Tree:
    def __init__(self, root: Path, media: Path | None, garbled: str | None = None) -> None:
        """Both are resolved. `media` is a second folder to look for pictures and videos in.

        `garbled` says why the files may not have the names that they were given.
        """
        self.root = root
        self._garbled = garbled
        self.roots = [root, media] if media else [root]
        self.listing = lru_cache(64)(_listing)
        self._folder_at = lru_cache(256)(self._descend)
        self._fingerprints: dict[str, dict[str, Path]] = {}

    def name_of(self, path: Path) -> str:
        return printable(path.relative_to(self.root).as_posix() if self.root in path.parents else path.name)

    def find(self, folder: Path, name: str) -> Path | None:
        """Return what the relative path `name` means in `folder`, whatever its case and its slashes."""
        *above, last = _parts(name) or [".."]
        parent = self._folder_at(folder, tuple(above))
        return parent and self._child(parent, last)

    def locate(self, folder: Path, name: str) -> Path | None:
        """Like `find`, or else return the one file or folder anywhere whose path ends most like `name`."""
        if found := self.find(folder, name):
            return found
        wanted = [folded(part) for part in reversed(_parts(name))]
        namesakes = self.called("".join(wanted[:1]))
        if len(wanted) > 1 and self.called(wanted[1]):
            # The folder that it names is here, so a namesake in another is another file.
            namesakes = [path for path in namesakes if wanted[1] in map(folded, path.parts)]
        scores = {path: shared_ending(path, wanted[::-1]) for path in namesakes}
        ranked = sorted(((score, path.is_relative_to(folder)), path) for path, score in scores.items())
        if len(ranked) > 1 and ranked[-1][0] == ranked[-2][0]:
            raise UserError(f"{name} could be {ranked[-2][1]} or {ranked[-1][1]}")
        return self.confined(ranked[-1][1]) if ranked else None

    def called(self, name: str) -> list[Path]:
        """Return every file or folder with this name, whatever its case. They are not yet `confined`."""
        return list(map(Path, self._index.get(folded(name), ())))

    def recognise(self, name: str, wanted: str | None) -> Path | None:
        """Return the footage with this name and `fingerprint`."""
        if name not in self._fingerprints:
            self._fingerprints[name] = {}
            for path in self.called(name):
                with suppress(UserError, OSError):
                    self._fingerprints[name][fingerprint(self.confined(path))] = path
        return self._fingerprints[name].get(wanted or "")

    def missing(self, name: str) -> str:
        """Say why a file that labels name was not found."""
        if self._garbled and not name.isascii():
            return f"{name} cannot be matched. {self._garbled}"
        return f"{name} is not in {self.root}. Put it there, or give its media folder."

    def confined(self, path: Path) -> Path:
        target = Path(os.path.realpath(path))
        if not any(target.is_relative_to(root) for root in self.roots):
            raise UserError(
                f"{path} is a link out of the imported folder. To allow it, give its target as the media folder."
            )
        return path

    def walk(self, folder: Path, depth: int = MAX_DEPTH) -> Iterator[Listing]:
        yield (listing := self.listing(folder))
        for inner in listing.subfolders() if depth else ():
            if not inner.is_symlink() and os.access(inner, os.R_OK | os.X_OK):
                yield from self.walk(inner, depth - 1)

    def _descend(self, folder: Path, parts: tuple[str, ...]) -> Path | None:
        path: Path | None = folder
        for part in parts:
            path = self._child(path, part) if path and path.is_dir() else None
        return path if path and path.is_dir() else None

    def _child(self, folder: Path, name: str) -> Path | None:
        if name == ".." or os.path.splitdrive(name)[0]:
            return None
        path = folder / name
        # Unlike Path's, this does not raise for a name that no file can have.
        if not os.path.exists(path):  # noqa: PTH110
            listing = self.listing(folder)
            if not (name := listing.files.get(folded(name)) or listing.folders.get(folded(name), "")):
                return None
            path = folder / name
        return self.confined(path) if path.is_symlink() else path

    @cached_property
    def _index(self) -> dict[str, list[str]]:
        index = defaultdict(list)
        for root in self.roots:
            for listing in self.walk(root):
                for key, name in (listing.files | listing.folders).items():
                    index[key].append(f"{listing.folder}/{name}")
        return index


def _listing(folder: Path) -> Listing:
    listing = Listing(folder, {}, {})
    try:
        with os.scandir(folder) as entries:
            for entry in entries:
                if not is_system_file(entry.name) and (entry.is_dir() or entry.is_file()):
                    names, key = listing.folders if entry.is_dir() else listing.files, folded(entry.name)
                    # Names that differ only in case are still two files.
                    names[f"{len(names)}/{key}" if key in names else key] = entry.name
    except OSError as error:
        raise UserError(f"Cannot read {folder}: {error.strerror}.") from error
    return listing


def _parts(name: str) -> list[str]:
    return [part for part in name.replace("\\", "/").split("/") if part not in ("", ".")]


def shared_ending(path: Path, parts: list[str]) -> int:
    """Count how many of these folded names end the path."""
    return sum(takewhile(bool, map(eq, map(folded, reversed(path.parts)), reversed(parts))))
