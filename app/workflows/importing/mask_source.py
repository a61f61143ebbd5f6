"""The PNG files that one take's labels come from."""

from collections.abc import Collection
from itertools import chain
from pathlib import Path

from app.masks.rle import Rle
from app.project import Annotation
from app.workflows.importing.draft import Draft
from app.workflows.takes.identity import derived_uid

_FROM = "from"


class MaskSource:
    """A label goes when its file does, but only an import of the folder that it came from can know that.

    That is the folder of the take's own footage. A label from any other says which, so that the two do not undo each
    other. An upload lands in a new folder each time, and so takes nothing away.
    """

    def __init__(self, draft: Draft, folder: Path, footage: Collection[Path]) -> None:
        """Make it once the draft has its views. `footage` is what was found in `folder`."""
        self.draft = draft
        self.read: set[Path] = set()
        is_home = {view.clip.path for view in draft.views.values()} == set(footage)
        self._extra = {} if is_home else {_FROM: derived_uid(str(folder))[:8]}
        self._places = [folder, *footage]
        draft.withdrawn = self._withdrew

    def add(self, key: str, view: str, frame: int, rle: Rle | None, file: Path) -> None:
        """Call it inside the draft's `checking`."""
        self.draft.add_label(key, view, frame, rle, self._extra, file=file)

    def _withdrew(self, label: Annotation) -> bool:
        """Its author is its file's path, from whichever folder above was imported then."""
        if label.extra.get(_FROM) != self._extra.get(_FROM) or not label.author.lower().endswith(".png"):
            return False
        if not self.draft.size:
            # Footage with no masks at all is more often a copy without them than one whose masks were all deleted.
            return False
        above = dict.fromkeys(chain.from_iterable((place, *place.parents) for place in self._places))
        file = next((base / label.author for base in above if (base / label.author).exists()), None)
        return file is None or file in self.read
