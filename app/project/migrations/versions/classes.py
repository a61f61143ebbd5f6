"""Classes, attributes, imported boxes and points, pre-labelling, and views that can be removed.

No project gains a list of classes by this, so its exports keep their categories.
"""

import sqlalchemy as sa
from alembic import op

revision = "7"
down_revision = "6"


def upgrade() -> None:
    op.add_column("views", sa.Column("removed", sa.Boolean(), nullable=False, server_default="0"))
    _add_classes()
    _add_attributes()
    _add_prelabelling()


def _add_classes() -> None:
    op.create_table(
        "classes",
        sa.Column("id", sa.Integer(), primary_key=True, autoincrement=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("supercategory", sa.Text(), nullable=False),
        sa.Column("colour", sa.Text(), nullable=False),
        sa.Column("key", sa.Text()),
        sa.Column("removed", sa.Boolean(), nullable=False),
        sa.Column("extra", sa.JSON(), nullable=False),
    )
    # Alembic would copy the table to add a reference, and so drop the triggers that name it.
    op.execute("ALTER TABLE objects ADD COLUMN class_id INTEGER REFERENCES classes (id)")
    op.add_column("objects", sa.Column("classed_by", sa.Text()))
    op.add_column("objects", sa.Column("class_suggested", sa.Boolean(), nullable=False, server_default="0"))
    op.create_index("objects_by_class", "objects", ["class_id"])


def _add_attributes() -> None:
    op.create_table(
        "attributes",
        sa.Column("id", sa.Integer(), primary_key=True),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("choices", sa.JSON(), nullable=False),
        sa.Column("class_ids", sa.JSON(), nullable=False),
        sa.Column("removed", sa.Boolean(), nullable=False),
    )
    op.create_table(
        "attribute_values",
        sa.Column("id", sa.Integer(), primary_key=True),
        sa.Column("object_id", sa.Integer(), sa.ForeignKey("objects.id"), nullable=False),
        sa.Column("attribute_id", sa.Integer(), sa.ForeignKey("attributes.id"), nullable=False),
        sa.Column("value", sa.JSON(), nullable=False),
        sa.Column("start", sa.Float()),
        sa.Column("end", sa.Float()),
        sa.Column("view_id", sa.Integer(), sa.ForeignKey("views.id")),
        sa.Column("author", sa.Text(), nullable=False),
        sa.Column("deleted", sa.Boolean(), nullable=False),
    )
    op.create_index("attribute_values_by_object", "attribute_values", ["object_id"])
    op.create_table(
        "value_revisions",
        sa.Column("id", sa.Integer(), primary_key=True),
        sa.Column("step_id", sa.Integer(), sa.ForeignKey("steps.id"), nullable=False),
        sa.Column("value_id", sa.Integer(), sa.ForeignKey("attribute_values.id"), nullable=False),
        sa.Column("before", sa.JSON(), nullable=False),
        sa.Column("after", sa.JSON(), nullable=False),
    )
    op.create_index("value_revisions_by_step", "value_revisions", ["step_id"])
    op.create_index("value_revisions_by_value", "value_revisions", ["value_id"])


def _add_prelabelling() -> None:
    op.create_table(
        "prompts",
        sa.Column("object_id", sa.Integer(), sa.ForeignKey("objects.id"), primary_key=True),
        sa.Column("view_id", sa.Integer(), sa.ForeignKey("views.id"), primary_key=True),
        sa.Column("frame", sa.Integer(), primary_key=True),
        sa.Column("box", sa.JSON()),
        sa.Column("points", sa.JSON(), nullable=False),
        sa.Column("author", sa.Text(), nullable=False),
        sa.Column("outlined", sa.Boolean(), nullable=False),
    )
    op.create_table(
        "prelabellings",
        sa.Column("take_id", sa.Integer(), sa.ForeignKey("takes.id"), primary_key=True),
        sa.Column("status", sa.Text(), nullable=False),
        sa.Column("request", sa.JSON(), nullable=False),
        sa.Column("remark", sa.Text(), nullable=False),
        sa.Column("changed", sa.Float(), nullable=False),
    )
