"""Sets a take's offsets from its sound."""

from dataclasses import dataclass

from app.errors import UserError
from app.media.sound import Lag, find_lag, read_onsets
from app.project import View
from app.workflows.runtime.workspace import Workspace
from app.workflows.takes import describe_take, set_offset


@dataclass(frozen=True)
class Synced:
    applied: bool
    message: str


def sync_by_sound(workspace: Workspace, take_id: int) -> list[Synced]:
    """Line the views up with the first that has sound. A weak estimate is told but not applied."""
    heard, unheard = [], []
    for view in describe_take(workspace, take_id).views:
        try:
            heard.append((view, read_onsets(workspace.clip(view))))
        except UserError as error:
            unheard.append(str(error))
    if len(heard) < 2:
        raise UserError(" ".join(["Two views with sound are needed.", *unheard]))
    (reference, sound), *others = heard
    outcomes = [_apply(workspace, view, reference, find_lag(sound, onsets)) for view, onsets in others]
    return outcomes + [Synced(False, message) for message in unheard]


def _apply(workspace: Workspace, view: View, reference: View, lag: Lag) -> Synced:
    offset = round(reference.offset + lag.seconds, 3)
    if not lag.is_clear:
        guess = f"The best guess is {offset:+.3f} s, but another fits nearly as well."
        return Synced(False, f"{view.name}: the evidence is weak, so the offset was not changed. {guess}")
    set_offset(workspace, view.id, offset)
    return Synced(True, f"{view.name}: offset set to {offset:+.3f} s, from the sound of {reference.name}.")
