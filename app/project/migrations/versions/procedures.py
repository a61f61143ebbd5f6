"""A demonstration's steps get a home of their own, and timelines get pins."""

import json
from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "6"
down_revision = "5"

_LAST_DONE = """
    SELECT demonstration_id, comparison_id, max(timeline_revisions.id) FROM comparisons
    JOIN timeline_revisions ON comparison_id = comparisons.id
    WHERE status = 'done' AND NOT removed GROUP BY comparison_id ORDER BY 3 DESC
"""
_SHOWN = """
    SELECT since, content FROM segments
    WHERE comparison_id = ?1 AND since <= ?2 AND coalesce(until > ?2, 1)
    AND json_extract(content, '$.demo_span') IS NOT NULL ORDER BY json_extract(content, '$.demo_span[0]')
"""
_VERSIONS = """
    SELECT segments.rowid, content FROM segments JOIN comparisons ON comparisons.id = comparison_id
    WHERE demonstration_id = ?
"""


def upgrade() -> None:
    op.add_column("detections", sa.Column("basis", sa.JSON()))
    op.add_column("timeline_revisions", sa.Column("hints", sa.JSON()))
    op.create_table(
        "procedures",
        sa.Column("id", sa.Integer(), primary_key=True),
        sa.Column("demonstration_id", sa.Integer(), sa.ForeignKey("views.id"), nullable=False),
        sa.Column("revision_id", sa.Integer(), sa.ForeignKey("timeline_revisions.id")),
        sa.Column("author", sa.Text(), nullable=False),
        sa.Column("created", sa.Float(), nullable=False),
        sa.Column("last_step_id", sa.Integer(), nullable=False),
        sa.Column("steps", sa.JSON(), nullable=False),
    )
    op.create_index("procedures_by_demonstration", "procedures", ["demonstration_id", "revision_id"])
    op.create_table(
        "step_names",
        sa.Column("demonstration_id", sa.Integer(), sa.ForeignKey("views.id"), primary_key=True),
        sa.Column("step_id", sa.Integer(), primary_key=True),
        sa.Column("text", sa.Text(), nullable=False),
        sa.Column("model", sa.Text(), nullable=False),
        sa.Column("final", sa.Boolean(), nullable=False),
    )
    _gather_procedures()


def _gather_procedures() -> None:
    """A demonstration's steps were those of a timeline that had an accepted one. The last changed is taken."""
    run, gathered = op.get_bind().exec_driver_sql, set()
    for view_id, comparison_id, last in run(_LAST_DONE).all():
        if view_id in gathered:
            continue
        shown = [(since, json.loads(content)) for since, content in run(_SHOWN, (comparison_id, last))]
        if accepted := [(since, each["author"]) for since, each in shown if each["accepted"]]:
            gathered.add(view_id)
            _add(view_id, *max(accepted), [each for _, each in shown])


def _add(view_id: int, revision_id: int, author: str, shown: list[dict[str, Any]]) -> None:
    """Only a segment with the very same span and words is joined to a step, so every timeline reads as it did."""
    run = op.get_bind().exec_driver_sql
    steps, ids = [], {}
    for step_id, each in enumerate(shown, 1):
        words = _words(each)
        # A detector's guess at a name stays one, which a better model may replace.
        is_guess = words and not each["accepted"] and each.get("model")
        if is_guess:
            run("INSERT INTO step_names VALUES (?, ?, ?, ?, 0)", (view_id, step_id, words, each["model"]))
        steps.append({"id": step_id, "span": each["demo_span"], "text": "" if is_guess else words})
        ids[*each["demo_span"], words] = step_id
    run(
        "INSERT INTO procedures SELECT NULL, ?, id, ?, created, ?, ? FROM timeline_revisions WHERE id = ?",
        (view_id, author, len(steps), json.dumps(steps), revision_id),
    )
    for row, content in run(_VERSIONS, (view_id,)).all():
        segment = json.loads(content)
        if joined := ids.get((*(segment["demo_span"] or ()), _words(segment))):
            run("UPDATE segments SET content = ? WHERE rowid = ?", (json.dumps(segment | {"step_id": joined}), row))


def _words(segment: dict[str, Any]) -> str:
    return segment["text"] if segment.get("demo_text") is None else segment["demo_text"]
