"""The changes that a person can make to a timeline. Each returns the new segments and the one to select."""

from dataclasses import dataclass, replace
from typing import Any

from app.errors import UserError
from app.project.comparisons import Segment, Span
from app.workflows.compare.segments import SIDES, TOUCHING, Side, along, kind_at
from model_zoo.imitation import Kind

SHORTEST = 0.05
"""Seconds. No edit leaves a shorter step."""
Result = tuple[list[Segment], int | None]


@dataclass(frozen=True)
class Editor:
    segments: list[Segment]
    lengths: dict[Side, float]
    author: str
    threshold: float
    """A step that is touched is accepted as the kind that it was shown to be."""

    def move(self, segment: Segment, side: Side, edge: int, time: float) -> Result:
        """Move the start (edge 0) or the end. A neighbour that touches it there follows; any other stops it."""
        span, row = list(self._span(segment, side)), along(self.segments, side)
        beside = [each for _, each in row].index(segment) + (1 if edge else -1)
        theirs, neighbour = row[beside] if 0 <= beside < len(row) else (None, None)
        joined = theirs is not None and abs(theirs[1 - edge] - span[edge]) <= TOUCHING
        if theirs is None:
            limit = self.lengths[side] if edge else 0
        else:
            limit = theirs[edge] + (-SHORTEST if edge else SHORTEST) if joined else theirs[1 - edge]
        low, high = (span[0] + SHORTEST, limit) if edge else (limit, span[1] - SHORTEST)
        span[edge] = min(max(time, min(low, span[edge])), max(high, span[edge]))
        changed = [self._own(segment, **{side: tuple(span)})]
        if joined and theirs and neighbour:
            changed.append(self._own(neighbour, **{side: (span[1], theirs[1]) if edge else (theirs[0], span[0])}))
        return self._with(*changed), segment.id

    def split(self, segment: Segment, times: dict[Side, float]) -> Result:
        """Cut where the players stand. A video whose player is outside the step is cut at the same share."""
        spans = {side: span for side in SIDES if (span := getattr(segment, side))}
        shares = {
            side: (times[side] - start) / (end - start)
            for side, (start, end) in spans.items()
            if start + SHORTEST <= times[side] <= end - SHORTEST
        }
        if not shares:
            raise UserError("Move the player to where the step should be split, inside it.")
        cuts = {side: a + (b - a) * shares.get(side, max(shares.values())) for side, (a, b) in spans.items()}
        first = self._own(segment, **{side: (spans[side][0], cut) for side, cut in cuts.items()})
        second = self._own(segment, id=self._new_id(), **{side: (cut, spans[side][1]) for side, cut in cuts.items()})
        return self._with(first, second), second.id

    def merge(self, segment: Segment) -> Result:
        """Join it with the next step."""
        row = [each for _, each in along(self.segments, "span" if segment.span else "demo_span")]
        if segment == row[-1]:
            raise UserError("There is no later step to merge this one with.")
        pair = segment, row[row.index(segment) + 1]
        spans: dict[str, Any] = {}
        for side in SIDES:
            row = [each for _, each in along(self.segments, side)]
            if inside := [each for each in row if each in pair]:
                if row.index(inside[-1]) - row.index(inside[0]) > 1:
                    raise UserError("Another step lies between these two in the other video. Merge or delete it first.")
                spans[side] = getattr(inside[0], side)[0], getattr(inside[-1], side)[1]
        kinds = {kind_at(each, self.threshold) for each in pair}
        kind = kinds.pop() if len(kinds) == 1 else "uncertain" if kinds == {"ok", "uncertain"} else "wrong"
        texts = {
            field: " ".join(dict.fromkeys(filter(None, (getattr(each, field) for each in pair))))
            for field in ("text", "demo_text")
        }
        merged = self._own(segment, kind=kind, text=texts["text"], demo_text=texts["demo_text"] or None, **spans)
        return self._with(merged, without=pair[1]), segment.id

    def add(self, selected: Segment | None, side: Side, start: float, end: float) -> Result:
        """Fill the free time around the middle of a stretch. It goes to the selected step if that has none there."""
        start, end = max(min(start, end), 0), min(max(start, end), self.lengths[side])
        middle = (start + end) / 2
        for (left, right), _ in along(self.segments, side):
            start, end = (max(start, right), end) if (left + right) / 2 < middle else (start, min(end, left))
        if end - start < SHORTEST:
            raise UserError("There is no free time there. Split a step, or shorten one first.")
        if selected and getattr(selected, side) is None:
            kind = selected.kind if selected.kind in ("wrong", "out_of_order") else "ok"
            return self._with(self._own(selected, kind=kind, **{side: (start, end)})), selected.id
        spans: Any = {"span": None, "demo_span": None, side: (start, end)}
        new = Segment(
            self._new_id(), "extra" if side == "span" else "missed", text="", author="", accepted=True, **spans
        )
        return self._with(self._own(new)), new.id

    def delete(self, segment: Segment) -> Result:
        return self._with(without=segment), None

    def set_kind(self, segment: Segment, kind: Kind) -> Result:
        """A step that turns out missed or extra leaves its stretch of the other video as a step of its own."""
        if kind == "missed" and segment.demo_span is None:
            raise UserError("Only a step of the demonstration can be missed.")
        if kind not in ("missed", "uncertain") and segment.span is None:
            raise UserError("The imitation does not have this step. Drag on free time in its lane to say where it is.")
        changed = [self._own(segment, kind=kind)]
        if kind in ("missed", "extra") and segment.span and segment.demo_span:
            missed = self._own(segment, kind="missed", span=None, text=segment.demo_text or segment.text)
            extra = self._own(segment, kind="extra", demo_span=None, demo_text=None)
            own, other = (missed, extra) if kind == "missed" else (extra, missed)
            changed = [own, replace(other, id=self._new_id(), kind=other.kind if kind == "extra" else "uncertain")]
        return self._with(*changed), segment.id

    def set_text(self, segment: Segment, text: str) -> Result:
        own_words = segment.demo_text if segment.span else None
        return self._with(self._own(segment, text=" ".join(text.split()), demo_text=own_words)), segment.id

    def accept(self, ids: frozenset[int], selected: int | None) -> Result:
        return self._with(*(self._own(s) for s in self.segments if s.id in ids and not s.accepted)), selected

    def _own(self, segment: Segment, **changes: Any) -> Segment:
        accepted: dict[str, Any] = {"kind": kind_at(segment, self.threshold), "accepted": True, "author": self.author}
        return replace(segment, **accepted | changes)

    def _with(self, *changed: Segment, without: Segment | None = None) -> list[Segment]:
        return list(({s.id: s for s in self.segments if s is not without} | {s.id: s for s in changed}).values())

    def _new_id(self) -> int:
        return max((segment.id for segment in self.segments), default=0) + 1

    def _span(self, segment: Segment, side: Side) -> Span:
        if (span := getattr(segment, side)) is None:
            raise UserError("That video does not have this step.")
        return span
