"""Accounts have roles, and takes have comments. Accounts were equal before, so each becomes an admin."""

import sqlalchemy as sa
from alembic import op

revision = "8"
down_revision = "7"


def upgrade() -> None:
    op.add_column("accounts", sa.Column("role", sa.Text(), nullable=False, server_default="admin"))
    op.create_table(
        "comments",
        sa.Column("id", sa.Integer(), primary_key=True),
        sa.Column("take_id", sa.Integer(), sa.ForeignKey("takes.id"), nullable=False),
        sa.Column("reply_to", sa.Integer(), sa.ForeignKey("comments.id")),
        sa.Column("object_id", sa.Integer(), sa.ForeignKey("objects.id")),
        sa.Column("view_id", sa.Integer(), sa.ForeignKey("views.id")),
        sa.Column("point", sa.JSON()),
        sa.Column("start", sa.Float()),
        sa.Column("end", sa.Float()),
        sa.Column("text", sa.Text(), nullable=False),
        sa.Column("author", sa.Text(), nullable=False),
        sa.Column("created", sa.Float(), nullable=False),
        sa.Column("resolved_by", sa.Text()),
        sa.Column("deleted", sa.Boolean(), nullable=False),
        sa.Column("token", sa.Text(), nullable=False, unique=True),
        sa.Column("changed", sa.Float(), nullable=False),
    )
    op.create_index("comments_by_take", "comments", ["take_id", "changed"])
