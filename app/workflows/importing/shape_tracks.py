"""Makes objects of the shapes in one view's frames."""

from collections import Counter
from pathlib import Path
from typing import Any

from app.formats.manifest import Provenance
from app.formats.shapes import Shape
from app.project import How, Split
from app.project.prompts import Prompt
from app.workflows.importing.draft import Draft
from app.workflows.importing.same_objects import first_key
from app.workflows.importing.session import Session

VIEW = "image"


def one_view_draft(
    session: Session, uid: str, name: str, labels: Path, footage: Path, split: Split | None, fps: float | None = None
) -> Draft:
    """Start a take whose labels give objects no lasting ids."""
    draft = Draft(session, uid, name, labels, split)
    draft.add_named_view(VIEW, "ego", footage, fps or session.fps)
    draft.has_lasting_keys = False
    # One picture may be labelled in several files, so nothing that this one lacks is taken away.
    draft.withdrawn = lambda _: False
    return draft


class ShapeTracks:
    """A shape that is in no track is an object of its own."""

    def __init__(self, draft: Draft, tracked: bool) -> None:
        self._draft, self._tracked = draft, tracked
        self.keys: dict[str | None, str] = {}
        """By track."""
        self._seen: Counter[str] = Counter()

    def add(
        self,
        frame: int,
        shape: Shape,
        file: Path | None = None,
        extra: dict[str, Any] | None = None,
        made: Provenance | None = None,
    ) -> None:
        """Call it inside the draft's `checking`. `file` is the shape's own, if the take has several."""
        draft = self._draft
        if shape.is_empty:
            draft.notes[f"{draft.source}: left out an annotation that covers no pixel."] += 1
            return
        author = draft.session.tree.name_of(file) if file else draft.author
        outline = shape.rle.counts if shape.rle else repr((shape.box, shape.points))
        key = self.keys.get(shape.track) or self._unique(first_key(shape.name, frame, outline))
        if shape.rle:
            draft.add_label(key, VIEW, frame, shape.rle, extra, made or self._guess(shape, author), file)
        else:
            draft.add_prompt(key, VIEW, frame, Prompt(shape.box, shape.points, author))
        draft.add_object(key, shape.name, shape.class_name is not None, shape.class_name)
        draft.shown[key][frame] = shape.attributes
        if self._tracked and shape.track:
            self.keys[shape.track] = key

    def _guess(self, shape: Shape, file: str) -> Provenance | None:
        if shape.score is None:
            return None
        said = "an annotation has a score, so it is a suggestion until it is accepted."
        self._draft.notes[f"{self._draft.source}: {said}"] += 1
        # The file is all that is known of the model.
        return Provenance(state="suggested", how=How.MATCHED, author=file, model=file, score=shape.score)

    def _unique(self, key: str) -> str:
        self._seen[key] += 1
        return key if self._seen[key] == 1 else f"{key}_{self._seen[key]}"
