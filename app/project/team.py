"""Accounts, and who works on which take. Each class works within the transaction that it is given."""

import time
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

from sqlalchemy import bindparam, delete, func, insert, select, update
from sqlalchemy.dialects.sqlite import insert as upsert

from app.project.reader import Reader
from app.project.records import Mark
from app.project.schema import accounts, assignments, logins, masks, objects, takes, tallies, views

Status = Literal["to do", "in progress", "done", "sent back", "reviewed"]
AccountRole = Literal["annotator", "reviewer", "admin"]
"""Each may do all that those before it may."""
UNFINISHED: tuple[Status, ...] = ("to do", "in progress", "sent back")

_ANY_ACCOUNT = select(accounts.c.name).limit(1)
_LOGGED_IN = (
    select(logins.c.account, accounts.c.role)
    .join(accounts)
    .where(logins.c.token_hash == bindparam("hash"), logins.c.expires > bindparam("now"))
)
_STATUS = func.coalesce(assignments.c.status, "to do")
_EVERY = select(takes.c.id, takes.c.name, assignments.c.assignee, _STATUS).outerjoin(assignments)
_LISTED = _EVERY.where(~takes.c.removed)
_OF_TAKE = _EVERY.where(takes.c.id == bindparam("take_id"))
_new = upsert(assignments)
_BEGIN = _new.on_conflict_do_update(
    index_elements=["take_id"],
    set_={name: _new.excluded[name] for name in ("status", "changed_by", "changed")}
    | {"assignee": func.coalesce(assignments.c.assignee, _new.excluded.assignee)},
    where=assignments.c.status == "to do",
)


class Account(NamedTuple):
    name: str
    role: AccountRole


class Accounts:
    def __init__(self, reader: Reader) -> None:
        self._run = reader.connection.execute

    def exist(self) -> bool:
        return self._run(_ANY_ACCOUNT).first() is not None

    def names(self) -> list[str]:
        return list(self._run(select(accounts.c.name).order_by(accounts.c.name)).scalars())

    def roles(self) -> dict[str, AccountRole]:
        return {row[0]: row[1] for row in self._run(select(*accounts.c["name", "role"]).order_by(accounts.c.name))}

    def set_role(self, name: str, role: AccountRole) -> None:
        self._run(update(accounts).where(accounts.c.name == name).values(role=role))

    def password_hash(self, name: str) -> str | None:
        return self._run(select(accounts.c.password_hash).where(accounts.c.name == name)).scalar()

    def add(self, name: str, password_hash: str, role: AccountRole) -> None:
        self._run(insert(accounts).values(name=name, password_hash=password_hash, role=role, created=time.time()))

    def remove(self, name: str) -> None:
        """Its logins go with it."""
        self._run(delete(accounts).where(accounts.c.name == name))

    def log_in(self, name: str, token_hash: str, seconds: float) -> None:
        self._run(delete(logins).where(logins.c.expires < time.time()))
        self._run(insert(logins).values(token_hash=token_hash, account=name, expires=time.time() + seconds))

    def logged_in(self, token_hash: str) -> Account | None:
        row = self._run(_LOGGED_IN, {"hash": token_hash, "now": time.time()}).first()
        return row and Account(*row)

    def log_out(self, token_hash: str) -> None:
        self._run(delete(logins).where(logins.c.token_hash == token_hash))


@dataclass(frozen=True)
class Assignment:
    take_id: int
    name: str
    assignee: str | None
    status: Status


class Assignments:
    def __init__(self, reader: Reader) -> None:
        self._run = reader.connection.execute

    def all(self) -> list[Assignment]:
        return [Assignment(*row) for row in self._run(_LISTED.order_by(takes.c.id))]

    def of(self, take_id: int) -> tuple[str | None, Status]:
        """Return the take's assignee and status."""
        row = self._run(_OF_TAKE, {"take_id": take_id}).first()
        return (row[2], row[3]) if row else (None, "to do")

    def with_status(self, status: Status) -> list[Assignment]:
        """Those that have waited longest come first."""
        query = _LISTED.where(assignments.c.status == status).order_by(assignments.c.changed)
        return [Assignment(*row) for row in self._run(query)]

    def main_author(self, take_id: int) -> str | None:
        """Return who drew or accepted most of the take's masks."""
        total = func.sum(tallies.c.masks)
        query = select(tallies.c.person).join(objects).group_by(tallies.c.person).having(total > 0)
        query = query.where(objects.c.take_id == take_id, ~objects.c.deleted, tallies.c.person != "")
        return self._run(query.order_by(total.desc()).limit(1)).scalar()

    def change(self, take_id: int, author: str, **fields: Any) -> None:
        fields |= {"changed_by": author, "changed": time.time()}
        new = _new.values({"take_id": take_id, "status": "to do"} | fields)
        self._run(new.on_conflict_do_update(index_elements=["take_id"], set_=fields))

    def begin(self, take_id: int, author: str) -> None:
        """Put a take that was to do in progress. If it was nobody's, it is now the author's."""
        row = {"take_id": take_id, "assignee": author, "status": "in progress"}
        self._run(_BEGIN, row | {"changed_by": author, "changed": time.time()})

    def marks(self, take_ids: Collection[int]) -> dict[tuple[int, Mark], int]:
        """Count these takes' annotations, but for those of removed views, by take id and kind."""
        key = objects.c.take_id, tallies.c.mark
        query = select(*key, func.sum(tallies.c.masks)).join(tallies).group_by(*key)
        rows = self._run(query.where(objects.c.take_id.in_(take_ids), ~objects.c.deleted))
        counts = {(take_id, Mark(mark)): count for take_id, mark, count in rows}
        removed = select(views.c.take_id).where(views.c.removed, views.c.take_id.in_(take_ids))
        hidden = select(key[0], masks.c.mark, func.count()).select_from(objects.join(masks).join(views))
        hidden = hidden.where(key[0].in_(removed), views.c.removed, ~objects.c.deleted, masks.c.mark.is_not(None))
        for take_id, mark, count in self._run(hidden.group_by(key[0], masks.c.mark)):
            counts[take_id, Mark(mark)] -= count
        return counts

    def decisions(self) -> dict[str, int]:
        """Count the masks and "not visible" marks in force, by the person who drew or accepted them."""
        query = (
            select(tallies.c.person, func.sum(tallies.c.masks))
            .select_from(tallies.join(objects).join(takes))
            .group_by(tallies.c.person)
        )
        live = ~objects.c.deleted, ~takes.c.removed
        return {row[0]: row[1] for row in self._run(query.where(tallies.c.person != "", tallies.c.masks > 0, *live))}
