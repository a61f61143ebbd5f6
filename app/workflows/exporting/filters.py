"""Which takes and classes an export is limited to."""

from collections.abc import Sequence
from dataclasses import dataclass

from app.errors import UserError
from app.project import Reader, Take
from app.project.team import Assignments
from app.workflows.takes import checked_split
from app.workflows.team.assignments import checked_status


@dataclass(frozen=True)
class Filter:
    """An empty field leaves nothing out."""

    classes: Sequence[str] = ()
    """In a project with no list of classes, objects' names."""
    splits: Sequence[str] = ()
    statuses: Sequence[str] = ()

    def of_takes(self, reader: Reader, takes: list[Take]) -> list[Take]:
        if self.splits:
            splits = set(map(checked_split, self.splits))
            takes = [take for take in takes if take.split in splits]
        if self.statuses:
            statuses = set(map(checked_status, self.statuses))
            fitting = {each.take_id for each in Assignments(reader).all() if each.status in statuses}
            takes = [take for take in takes if take.id in fitting]
        if not takes:
            asked = {"split": self.splits, "status": self.statuses}
            words = " and ".join(f"the {noun} {' or '.join(given)}" for noun, given in asked.items() if given)
            raise UserError(f"There is nothing to export: none of the takes has {words}.")
        return takes


EVERYTHING = Filter()
