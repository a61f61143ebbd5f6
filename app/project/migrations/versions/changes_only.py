"""Timelines keep only what changed, scores tell a model's own answers from the truth, and masks are tallied."""

import json
from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "5"
down_revision = "4"


def upgrade() -> None:
    _split_timelines()
    _mark_guided_detections()
    _forget_scores_against_accepted_masks()
    _tally_masks()


def _split_timelines() -> None:
    segments = op.create_table(
        "segments",
        sa.Column("comparison_id", sa.Integer(), sa.ForeignKey("comparisons.id"), nullable=False),
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("since", sa.Integer(), sa.ForeignKey("timeline_revisions.id"), nullable=False),
        sa.Column("until", sa.Integer(), sa.ForeignKey("timeline_revisions.id")),
        sa.Column("content", sa.JSON(), nullable=False),
    )
    op.create_index("segments_by_comparison", "segments", ["comparison_id", "until", "id"])
    run = op.get_bind().exec_driver_sql
    reachable = "SELECT id FROM timeline_revisions WHERE comparison_id = ? AND status IN ('done', 'undone')"
    for comparison_id in run("SELECT id FROM comparisons").scalars().all():
        rows: list[dict[str, Any]] = []
        latest: dict[int, dict[str, Any]] = {}
        for revision_id in sorted(run(reachable, (comparison_id,)).scalars()):
            whole = run("SELECT segments FROM timeline_revisions WHERE id = ?", (revision_id,)).scalar_one()
            now = {content["id"]: content for content in json.loads(whole)}
            for key in [key for key, row in latest.items() if row["content"] != now.get(key)]:
                latest.pop(key)["until"] = revision_id
            for key in now.keys() - latest.keys():
                span = {"since": revision_id, "until": None}
                latest[key] = {"comparison_id": comparison_id, "id": key, "content": now[key], **span}
                rows.append(latest[key])
        op.bulk_insert(segments, rows)
    with op.batch_alter_table("timeline_revisions") as table:
        table.drop_column("segments")


def _mark_guided_detections() -> None:
    """All but SAVA-X took the demonstration's steps, once one of them had been accepted beside any imitation."""
    op.rename_table("detections", "earlier_detections")
    op.create_table(
        "detections",
        sa.Column("comparison_id", sa.Integer(), sa.ForeignKey("comparisons.id"), primary_key=True),
        sa.Column("detector", sa.Text(), primary_key=True),
        sa.Column("guided", sa.Boolean(), primary_key=True),
        sa.Column("created", sa.Float(), nullable=False),
        sa.Column("result", sa.JSON(), nullable=False),
    )
    op.execute("""
        WITH first_accepted AS (
            SELECT demonstration_id, min(timeline_revisions.created) AS created
            FROM segments
            JOIN timeline_revisions ON timeline_revisions.id = segments.since
            JOIN comparisons ON comparisons.id = segments.comparison_id
            WHERE json_extract(content, '$.accepted') AND json_extract(content, '$.demo_span') IS NOT NULL
            GROUP BY demonstration_id
        )
        INSERT INTO detections
        SELECT
            comparison_id,
            detector,
            detector NOT LIKE 'savax%' AND coalesce(first_accepted.created < earlier.created, 0),
            earlier.created,
            result
        FROM earlier_detections AS earlier
        JOIN comparisons ON comparisons.id = comparison_id
        LEFT JOIN first_accepted USING (demonstration_id)
    """)
    op.drop_table("earlier_detections")


def _forget_scores_against_accepted_masks() -> None:
    """They are scored again when next shown. Which of them were the model's own had gone by its name alone."""
    op.execute("""
        UPDATE cases SET scored_revision = NULL WHERE EXISTS (
            SELECT 1 FROM revisions WHERE revisions.id = scored_revision
            AND coalesce(json_extract(extra, '$.made_by.how'), how) IN ('accepted', 'accepted_in_range')
        )
    """)


def _tally_masks() -> None:
    op.create_table(
        "tallies",
        sa.Column("object_id", sa.Integer(), sa.ForeignKey("objects.id"), primary_key=True),
        sa.Column("mark", sa.Integer(), primary_key=True),
        sa.Column("person", sa.Text(), primary_key=True),
        sa.Column("masks", sa.Integer(), nullable=False),
        sqlite_with_rowid=False,
    )
    person = "CASE WHEN state != 'suggested' AND how != 'imported' THEN author ELSE '' END"
    op.execute(f"""
        INSERT INTO tallies
        SELECT masks.object_id, masks.mark, {person}, count(*) FROM masks JOIN revisions ON id = revision_id
        WHERE masks.mark IS NOT NULL GROUP BY 1, 2, 3
    """)

    def count(row: str, by: int) -> str:
        return f"""
            INSERT INTO tallies
            SELECT object_id, mark, {person}, {by} FROM revisions WHERE id = {row}.revision_id AND mark IS NOT NULL
            ON CONFLICT (object_id, mark, person) DO UPDATE SET masks = masks + excluded.masks;
        """

    new, old = count("new", 1), count("old", -1)
    for event, body in {"insert": new, "update": old + new, "delete": old}.items():
        op.execute(f"CREATE TRIGGER tally_{event} AFTER {event} ON masks BEGIN {body} END")
