"""Which view a key acts on. The page shows what this says, and an edit does what this says."""

from collections.abc import Callable, Mapping

from app.project import Annotation, How, State

Shown = Mapping[int, Annotation | None]
"""The selected object's annotation in each view on show, in the order of the panes."""


def is_undecided(annotation: Annotation | None) -> bool:
    return annotation is None or annotation.state == State.SUGGESTED


def _offers(annotation: Annotation | None, drawn: bool) -> bool:
    return annotation is not None and "alternatives" in annotation.extra and (annotation.how == How.DRAWN) == drawn


_SUITS: dict[str, Callable[[Annotation | None], bool]] = {
    "not_visible": is_undecided,
    "alternative": lambda annotation: _offers(annotation, drawn=False),
    "extent": lambda annotation: _offers(annotation, drawn=True),
    "clear": lambda annotation: annotation is not None and annotation.state == State.SUGGESTED,
}


def target(kind: str, shown: Shown, pointed: int | None) -> int | None:
    """Return the view under the pointer if the key can act there, and otherwise the one that most needs a person.

    No key takes away what a person has decided, but for a clearing in the view that they point at.
    """
    if kind == "clear" and pointed is not None:
        return pointed if shown[pointed] else None
    suited = [view_id for view_id, annotation in shown.items() if _SUITS[kind](annotation)]
    return pointed if pointed in suited else min(suited, key=lambda view_id: _rank(shown[view_id]), default=None)


def all_targets(shown: Shown) -> dict[int, dict[str, int | None]]:
    """Return each key's view, for each view that the pointer may be in. 0 stands for none."""
    return {pointed or 0: {kind: target(kind, shown, pointed) for kind in _SUITS} for pointed in (None, *shown)}


def _rank(annotation: Annotation | None) -> int:
    """A track that nothing casts doubt on comes last, after the views that have no mask."""
    if annotation is None:
        return 3
    if annotation.doubtful:
        return 0
    if annotation.rle is None:
        return 1
    return 4 if annotation.how == How.TRACKED else 2
