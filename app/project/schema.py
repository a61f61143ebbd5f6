"""The tables. A change here needs a migration."""

from sqlalchemy import JSON, Boolean, Column, Float, ForeignKey, Index, Integer, LargeBinary, MetaData, Table, Text

metadata = MetaData()


def _reference(name: str, table: str, nullable: bool = False, primary_key: bool = False) -> Column[int]:
    return Column(name, Integer, ForeignKey(f"{table}.id"), nullable=nullable, primary_key=primary_key)


settings = Table(
    "settings",
    metadata,
    Column("key", Text, primary_key=True),
    Column("value", JSON, nullable=False),
)

takes = Table(
    "takes",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("name", Text, nullable=False),
    Column("split", Text),
    Column("origin", Text, unique=True),
    Column("removed", Boolean, nullable=False),
    Column("extra", JSON, nullable=False),
)

views = Table(
    "views",
    metadata,
    Column("id", Integer, primary_key=True),
    _reference("take_id", "takes"),
    Column("name", Text, nullable=False),
    Column("role", Text, nullable=False),
    Column("path", Text, nullable=False),
    Column("width", Integer, nullable=False),
    Column("height", Integer, nullable=False),
    Column("frame_count", Integer, nullable=False),
    Column("offset", Float, nullable=False),
    Column("extra", JSON, nullable=False),
    Column("frame_index", LargeBinary, nullable=False),
    Column("removed", Boolean, nullable=False, server_default="0"),
    Index("views_by_take", "take_id", "name", unique=True),
)

# A removed class keeps its id and its objects, so that it can come back whole.
classes = Table(
    "classes",
    metadata,
    Column("id", Integer, primary_key=True, autoincrement=False),
    Column("name", Text, nullable=False),
    Column("supercategory", Text, nullable=False),
    Column("colour", Text, nullable=False),
    Column("key", Text),
    Column("removed", Boolean, nullable=False),
    Column("extra", JSON, nullable=False),
)

attributes = Table(
    "attributes",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("name", Text, nullable=False),
    Column("kind", Text, nullable=False),
    Column("choices", JSON, nullable=False),
    Column("class_ids", JSON, nullable=False),
    Column("removed", Boolean, nullable=False),
)

objects = Table(
    "objects",
    metadata,
    Column("id", Integer, primary_key=True),
    _reference("take_id", "takes"),
    Column("name", Text, nullable=False),
    Column("named_by", Text),
    Column("description", Text, nullable=False),
    Column("described_by", Text),
    Column("deleted", Boolean, nullable=False),
    Column("extra", JSON, nullable=False),
    _reference("class_id", "classes", nullable=True),
    Column("classed_by", Text),
    Column("class_suggested", Boolean, nullable=False, server_default="0"),
    Index("objects_by_take", "take_id"),
    Index("objects_by_class", "class_id"),
)

steps = Table(
    "steps",
    metadata,
    Column("id", Integer, primary_key=True),
    _reference("take_id", "takes"),
    Column("author", Text, nullable=False),
    Column("label", Text, nullable=False),
    # done, undone, dropped (undone and past redoing) or final (not to be undone)
    Column("status", Text, nullable=False),
    Column("token", Text, unique=True),
    _reference("object_id", "objects", nullable=True),
    _reference("view_id", "views", nullable=True),
    Column("frame", Integer),
    Column("created", Float, nullable=False),
    Index("steps_by_author", "take_id", "author", "status"),
)

object_revisions = Table(
    "object_revisions",
    metadata,
    Column("id", Integer, primary_key=True),
    _reference("step_id", "steps"),
    _reference("object_id", "objects"),
    Column("before", JSON, nullable=False),
    Column("after", JSON, nullable=False),
    Index("object_revisions_by_step", "step_id"),
)

attribute_values = Table(
    "attribute_values",
    metadata,
    Column("id", Integer, primary_key=True),
    _reference("object_id", "objects"),
    _reference("attribute_id", "attributes"),
    Column("value", JSON, nullable=False),
    Column("start", Float),
    Column("end", Float),
    _reference("view_id", "views", nullable=True),
    Column("author", Text, nullable=False),
    Column("deleted", Boolean, nullable=False),
    Index("attribute_values_by_object", "object_id"),
)

value_revisions = Table(
    "value_revisions",
    metadata,
    Column("id", Integer, primary_key=True),
    _reference("step_id", "steps"),
    _reference("value_id", "attribute_values"),
    Column("before", JSON, nullable=False),
    Column("after", JSON, nullable=False),
    Index("value_revisions_by_step", "step_id"),
    Index("value_revisions_by_value", "value_id"),
)

# An imported box or points, for SAM to outline. It stays once `outlined`, so that a repeat import knows it.
prompts = Table(
    "prompts",
    metadata,
    _reference("object_id", "objects", primary_key=True),
    _reference("view_id", "views", primary_key=True),
    Column("frame", Integer, primary_key=True),
    Column("box", JSON(none_as_null=True)),
    Column("points", JSON, nullable=False),
    Column("author", Text, nullable=False),
    Column("outlined", Boolean, nullable=False),
)

# How far pre-labelling has come in a take, so that it resumes.
prelabellings = Table(
    "prelabellings",
    metadata,
    _reference("take_id", "takes", primary_key=True),
    Column("status", Text, nullable=False),
    # What was asked for. A take that was done for another request is done again.
    Column("request", JSON, nullable=False),
    Column("remark", Text, nullable=False),
    Column("changed", Float, nullable=False),
)

# Never changed once written, but for a suggestion's flag (see flags.py). A row with no state records that the mask was
# cleared. One with a size but no counts accepted the previous revision, whose pixels it shares.
revisions = Table(
    "revisions",
    metadata,
    Column("id", Integer, primary_key=True),
    _reference("step_id", "steps"),
    _reference("object_id", "objects"),
    _reference("view_id", "views"),
    Column("frame", Integer, nullable=False),
    _reference("previous_id", "revisions", nullable=True),
    Column("created", Float, nullable=False),
    Column("mark", Integer),
    Column("state", Text),
    Column("how", Text),
    Column("author", Text),
    Column("model", Text),
    Column("score", Float),
    Column("height", Integer),
    Column("width", Integer),
    Column("counts", Text),
    Column("extra", JSON(none_as_null=True)),
    Index("revisions_by_step", "step_id"),
)

# The revision in force at each place. `mark` repeats the revision's, so that timelines read no pixels.
masks = Table(
    "masks",
    metadata,
    _reference("object_id", "objects", primary_key=True),
    _reference("view_id", "views", primary_key=True),
    Column("frame", Integer, primary_key=True),
    _reference("revision_id", "revisions"),
    Column("mark", Integer),
    sqlite_with_rowid=False,
)

# How many masks of each kind an object has. Triggers on `masks` keep the counts.
# `person` drew or accepted them, and is empty for suggestions and imports.
tallies = Table(
    "tallies",
    metadata,
    _reference("object_id", "objects", primary_key=True),
    Column("mark", Integer, primary_key=True),
    Column("person", Text, primary_key=True),
    Column("masks", Integer, nullable=False),
    sqlite_with_rowid=False,
)

comparisons = Table(
    "comparisons",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("name", Text, nullable=False),
    _reference("demonstration_id", "views"),
    _reference("imitation_id", "views"),
    Column("removed", Boolean, nullable=False),
    Column("extra", JSON, nullable=False),
    Index("comparisons_by_views", "demonstration_id", "imitation_id", unique=True),
)

# A detector's last answer for each comparison, as it gave it, apart from what people made of it.
detections = Table(
    "detections",
    metadata,
    _reference("comparison_id", "comparisons", primary_key=True),
    Column("detector", Text, primary_key=True),
    # Whether it was given a person's steps, pins or examples. Only an answer that was not is scored.
    Column("guided", Boolean, primary_key=True),
    Column("created", Float, nullable=False),
    Column("result", JSON, nullable=False),
    # What it drew on. Null for an answer that was made only to be scored.
    Column("basis", JSON(none_as_null=True)),
)

# The last that is done is in force.
timeline_revisions = Table(
    "timeline_revisions",
    metadata,
    Column("id", Integer, primary_key=True),
    _reference("comparison_id", "comparisons"),
    Column("author", Text, nullable=False),
    Column("label", Text, nullable=False),
    # done, undone, dropped (undone and past redoing) or note (an undo or a redo, kept for its token)
    Column("status", Text, nullable=False),
    Column("token", Text, unique=True),
    Column("selected", Integer),
    Column("created", Float, nullable=False),
    # The pins and the dismissed stretches, if it changed them.
    Column("hints", JSON(none_as_null=True)),
    Index("timeline_revisions_by_comparison", "comparison_id", "status"),
)

# One version of one step of a timeline: from the revision that wrote it, up to the one that changed or deleted it.
segments = Table(
    "segments",
    metadata,
    _reference("comparison_id", "comparisons"),
    Column("id", Integer, nullable=False),
    _reference("since", "timeline_revisions"),
    _reference("until", "timeline_revisions", nullable=True),
    Column("content", JSON, nullable=False),
    Index("segments_by_comparison", "comparison_id", "until", "id"),
)

# One version of a demonstration's steps. It is undone with the revision that made it, which a detector's has none of.
procedures = Table(
    "procedures",
    metadata,
    Column("id", Integer, primary_key=True),
    _reference("demonstration_id", "views"),
    _reference("revision_id", "timeline_revisions", nullable=True),
    Column("author", Text, nullable=False),
    Column("created", Float, nullable=False),
    Column("last_step_id", Integer, nullable=False),
    Column("steps", JSON, nullable=False),
    Index("procedures_by_demonstration", "demonstration_id", "revision_id"),
)

# What a model calls a step, in any version. A detector's first guess is not `final`: a language model may better it.
step_names = Table(
    "step_names",
    metadata,
    _reference("demonstration_id", "views", primary_key=True),
    Column("step_id", Integer, primary_key=True),
    Column("text", Text, nullable=False),
    Column("model", Text, nullable=False),
    Column("final", Boolean, nullable=False),
)

runs = Table(
    "runs",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("name", Text, nullable=False, unique=True),
    Column("model", Text),
    Column("options", JSON, nullable=False),
    Column("remarks", JSON, nullable=False),
    Column("changes", Integer, nullable=False),
    sqlite_autoincrement=True,
)

# One question of a run. It is listed before it is answered, so that a run resumes and a gap counts against it.
cases = Table(
    "cases",
    metadata,
    Column("id", Integer, primary_key=True),
    _reference("run_id", "runs"),
    _reference("take_id", "takes"),
    _reference("object_id", "objects"),
    _reference("query_view_id", "views"),
    Column("query_frame", Integer, nullable=False),
    _reference("query_revision", "revisions"),
    _reference("target_view_id", "views"),
    Column("target_frame", Integer, nullable=False),
    # The answer. `visible` is null until there is one.
    Column("visible", Boolean),
    Column("model", Text),
    Column("score", Float),
    Column("margin", Float),
    Column("round_trip", Float),
    Column("steadiness", Float),
    # How it compares with the target's revision `scored_revision`, where 0 is none. Null if that is yet to be done.
    Column("scored_revision", Integer),
    Column("truth", Text),
    Column("origin", Text),
    Column("iou", Float),
    Column("location_error", Float),
    Column("contour_accuracy", Float),
    Column("size", Float),
    Column("failure", Text),
    Index("cases_by_run", "run_id", "take_id"),
    sqlite_autoincrement=True,
)

# Apart from the cases, so that listing those reads no pixels.
candidates = Table(
    "candidates",
    metadata,
    _reference("case_id", "cases", primary_key=True),
    Column("masks", JSON, nullable=False),
)

# About a question, whichever run asked it.
case_notes = Table(
    "case_notes",
    metadata,
    _reference("object_id", "objects", primary_key=True),
    _reference("query_view_id", "views", primary_key=True),
    Column("query_frame", Integer, primary_key=True),
    _reference("target_view_id", "views", primary_key=True),
    Column("target_frame", Integer, primary_key=True),
    Column("tags", Text, nullable=False),
    Column("note", Text, nullable=False),
)

accounts = Table(
    "accounts",
    metadata,
    Column("name", Text, primary_key=True),
    Column("password_hash", Text, nullable=False),
    Column("created", Float, nullable=False),
    Column("role", Text, nullable=False, server_default="admin"),
)

# Kept here so that a restart signs nobody out. The token itself is only in the browser.
logins = Table(
    "logins",
    metadata,
    Column("token_hash", Text, primary_key=True),
    Column("account", Text, ForeignKey("accounts.name", ondelete="CASCADE"), nullable=False),
    Column("expires", Float, nullable=False),
)

# A take with no row is to do, and nobody's.
assignments = Table(
    "assignments",
    metadata,
    _reference("take_id", "takes", primary_key=True),
    Column("assignee", Text),
    Column("status", Text, nullable=False),
    Column("changed_by", Text, nullable=False),
    Column("changed", Float, nullable=False),
)

comments = Table(
    "comments",
    metadata,
    Column("id", Integer, primary_key=True),
    _reference("take_id", "takes"),
    _reference("reply_to", "comments", nullable=True),
    _reference("object_id", "objects", nullable=True),
    _reference("view_id", "views", nullable=True),
    Column("point", JSON(none_as_null=True)),
    Column("start", Float),
    Column("end", Float),
    Column("text", Text, nullable=False),
    Column("author", Text, nullable=False),
    Column("created", Float, nullable=False),
    Column("resolved_by", Text),
    Column("deleted", Boolean, nullable=False),
    Column("token", Text, nullable=False, unique=True),
    Column("changed", Float, nullable=False),
    Index("comments_by_take", "take_id", "changed"),
)
