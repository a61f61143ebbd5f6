"""One take, read and checked whole before anything of it is stored."""

import os
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from app.errors import UserError
from app.formats.manifest import ObjectInfo, Provenance
from app.formats.names import printable, tidy
from app.masks.rle import Rle, same_proportions
from app.media import Clip, probe
from app.project import Annotation, How, Role, Split, State, Writer
from app.project.prompts import Prompt
from app.workflows.geometry.calibration import Calibration, read_calibration
from app.workflows.importing.file_lists import FileLists
from app.workflows.importing.session import Session
from app.workflows.takes import MAX_NAME, MAX_VIEWS, require_storable
from app.workflows.takes.relinks import same_footage

Found = tuple[str, Callable[[], "Draft | None"]]
"""A take's name, and how to read it."""
Source = Callable[[], Iterable[Found]]
"""Opens a file or a folder, and yields its takes."""


@dataclass
class DraftView:
    name: str
    role: Role
    clip: Clip
    offset: float = 0.0
    extra: dict[str, Any] = field(default_factory=dict)
    moved: bool = False
    """The project has this view, but its file is now at the clip's path."""

    @cached_property
    def frames(self) -> range | set[int]:
        return range(len(self.clip.frames)) if self.clip.kind == "video" else set(self.clip.frames.tolist())


class Draft:
    def __init__(self, session: Session, uid: str, name: str, source: Path, split: Split | None = None) -> None:
        self.session = session
        self.uid, self.name, self.split = printable(uid), tidy(name)[:MAX_NAME] or "Unnamed", split
        self.source = source
        self.author = session.tree.name_of(source)
        self.views: dict[str, DraftView] = {}
        self.objects: dict[str, ObjectInfo] = {}
        self.labels: dict[tuple[str, str], dict[int, Annotation]] = defaultdict(dict)
        """By object key and view name, then by frame."""
        self.prompts: dict[tuple[str, str, int], Prompt] = {}
        """By object key, view name and frame."""
        self.shown: dict[str, dict[int, Mapping[str, Any]]] = defaultdict(dict)
        """In a take of one view: by object key and frame, the attributes of each shape."""
        self.lists: FileLists | None = None
        self.is_lossy = False
        """Its masks are polygons of masks that the project may have whole."""
        self.kept: dict[str, Any] | None = None
        self.calibration: Calibration | None = None
        self.finish: Callable[[Writer, dict[str, int]], bool] | None = None
        """Stores whatever else belongs to the take, given its views' ids, and says whether that changed anything."""
        self.withdrawn: Callable[[Annotation], bool] | None = None
        """Says whether an imported label that this draft lacks was taken out of this same source, and so is cleared."""
        self.has_lasting_keys = True
        """If not, objects are known again by their masks."""
        self.notes: Counter[str] = Counter()
        self.size = 0
        self.stored = {view.name: view for view in session.stored_views(self.uid)}

    @property
    def has_ego(self) -> bool:
        return "ego" in [view.role for view in self.views.values()] + [view.role for view in self.stored.values()]

    def add_view(self, name: str, role: Role, path: Path | None, fps: float | None = None) -> DraftView | None:
        """Use the project's view of this name if there is one, and otherwise the footage at `path`, if any."""
        own_name = name if name in self.stored else tidy(name)
        if name in self.views or any(view.name == own_name for view in self.views.values()):
            raise UserError(f"{self.source}: two views are called {name}.")
        if len(self.views) == MAX_VIEWS:
            raise UserError(f"{self.source}: a take can have at most {MAX_VIEWS} views.")
        if stored := self.stored.get(own_name):
            view = DraftView(own_name, stored.role, self.session.workspace.clip(stored))
            if path and not stored.path.exists():
                with suppress(UserError):
                    view.clip, view.moved = same_footage(self.session.workspace, stored, path), True
        elif path:
            view = DraftView(own_name, "exo" if self.has_ego else role, probe(path, fps))
        else:
            return None
        require_storable(view.clip.path)
        self.views[name] = view
        self.session.tick()
        return view

    def add_named_view(self, name: str, role: Role, path: Path | None, fps: float | None = None) -> DraftView | None:
        """Like `add_view`, for footage that a file has named: no part of it may lie outside the imported folder."""
        if path:
            self.require_confined(path)
        return self.add_view(name, role, path, fps)

    def add_calibration(self, folder: Path) -> None:
        """Read what lies with the take in this folder. A calibration that cannot be read does not hold the take up."""
        try:
            if files := self.session.calibrations.of_take(folder):
                self.calibration = read_calibration(files)
        except UserError as error:
            self.notes[f"{self.name}: left out its calibration. {error}"] += 1

    def require_confined(self, path: Path) -> None:
        tree = self.session.tree
        if tree.confined(path).is_dir():
            for listing in tree.walk(path, depth=1):
                for link in (entry for entry in os.scandir(listing.folder) if entry.is_symlink()):
                    tree.confined(Path(link))

    def add_object(self, key: str, name: str, named: bool = True, class_name: str | None = None) -> None:
        if key not in self.objects:
            author = self.author if named else None
            self.objects[key] = ObjectInfo(id=0, key=key, name=printable(name), named_by=author, class_name=class_name)

    def add_prompt(self, key: str, view_name: str, frame: int, prompt: Prompt) -> None:
        """Call it inside `checking`."""
        if self.prompts.setdefault((key, self.require_frame(view_name, frame).name, frame), prompt) is not prompt:
            raise UserError("it is labelled twice")
        self.size += 1

    def add_label(
        self,
        key: str,
        view_name: str,
        frame: int,
        rle: Rle | None,
        extra: dict[str, Any] | None = None,
        made: Provenance | None = None,
        file: Path | None = None,
    ) -> None:
        """Call it inside `checking`. With no mask, the object is not visible. `file` is the mask's own, if any."""
        view = self.require_frame(view_name, frame)
        if rle and (rle.height, rle.width) != (view.clip.height, view.clip.width):
            self._check_shape(rle, view.clip)
        track = self.labels[key, view.name]
        if frame in track:
            raise UserError("it is labelled twice")
        author = self.session.tree.name_of(file) if file else self.author
        track[frame] = _annotation(rle, author, extra or {}, made)
        self.size += 1
        if self.size % 100 == 0:
            self.session.tick()

    def require_frame(self, view_name: str, frame: int) -> DraftView:
        view = self.views[view_name]
        if frame not in view.frames:
            raise UserError(f"that frame does not exist in {view.clip.path}, which has {_span(view.clip)}")
        return view

    @contextmanager
    def checking(self, what: str, source: Path | None = None) -> Iterator[None]:
        """Say which label a fault is in."""
        try:
            yield
        except UserError as error:
            self.reject(f"{source or self.source}: {what}: {str(error).rstrip('.')}.")

    def reject(self, message: str) -> None:
        """Refuse the take because of a label, unless the user chose to leave out only such labels."""
        if not self.session.skip_bad_labels:
            raise UserError(message)
        self.notes[f"Left out: {message}"] += 1

    def _check_shape(self, rle: Rle, clip: Clip) -> None:
        if not same_proportions((rle.height, rle.width), (clip.height, clip.width)):
            sizes = f"{rle.width}x{rle.height}, but the upright picture is {clip.width}x{clip.height}"
            if (rle.width - rle.height) * (clip.width - clip.height) < 0:
                raise UserError(f"its mask is {sizes}: it was drawn on the picture lying on its side")
            self.notes[f"{self.name}: a mask is {sizes}. It is shown stretched."] += 1


def _span(clip: Clip) -> str:
    return f"{len(clip.frames):,}, from {clip.frames[0]} to {clip.frames[-1]}"


def _annotation(rle: Rle | None, author: str, extra: dict[str, Any], made: Provenance | None) -> Annotation:
    state = State.ACCEPTED if rle else State.NOT_VISIBLE
    if made is None:
        return Annotation(state, rle, How.IMPORTED, author, extra=extra)
    if made.state == "suggested":
        # Passing through a file does not make a model's guess true.
        how = How.TRACKED if made.how == How.TRACKED else How.MATCHED
        return Annotation(State.SUGGESTED, rle, how, made.author, made.model, made.score, made.doubtful, extra)
    extra = extra | {"made_by": made.model_dump(include=Provenance.model_fields.keys() - {"doubtful"})}
    return Annotation(state, rle, How.IMPORTED, author, made.model, made.score, extra=extra)
