"""The suggestions that a model put forward to be tracked from."""

from sqlalchemy import bindparam, func, select

from app.project.reader import Reader
from app.project.records import How
from app.project.schema import masks, revisions

SEED = "seed"
"""The key of such a suggestion's `extra`."""
_SEEDS = (
    select(masks.c.frame, masks.c.revision_id)
    .select_from(masks.join(revisions))
    .where(masks.c.object_id == bindparam("object"), masks.c.view_id == bindparam("view"))
    .where(revisions.c.how == How.MATCHED.value, func.json_extract(revisions.c.extra, f"$.{SEED}").is_not(None))
)


def model_seeds(reader: Reader, object_id: int, view_id: int) -> dict[int, int]:
    """Return the revision of each, by frame."""
    return {row[0]: row[1] for row in reader.connection.execute(_SEEDS, {"object": object_id, "view": view_id})}
