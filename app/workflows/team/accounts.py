"""Who may use a project: accounts, their passwords, and logins."""

import hashlib
import hmac
import secrets
import unicodedata
from typing import get_args

from app.errors import UserError
from app.formats.names import on_one_line as tidy
from app.project import Project
from app.project.team import Account, AccountRole, Accounts

LONGEST_NAME = 64
PASSWORD_LENGTHS = range(8, 1025)
LOGIN_SECONDS = 30 * 24 * 3600
_COST = (1 << 15, 8, 3)
"""scrypt's n, r and p, which take 32 MB. Each hash records its own, so they can be raised."""


def names(project: Project) -> list[str]:
    with project.read() as reader:
        return Accounts(reader).names()


def roles(project: Project) -> dict[str, AccountRole]:
    with project.read() as reader:
        return Accounts(reader).roles()


def add(project: Project, name: str, password: str, role: str | None = None) -> Account:
    """By default the first account is an admin, and the others are annotators."""
    name = tidy(name)
    if not 0 < len(name) <= LONGEST_NAME or not name.isprintable():
        raise UserError(f"An account's name needs 1 to {LONGEST_NAME} printable characters.")
    hashed = _new_hash(password)
    with project.write() as writer:
        if taken := _spelling(Accounts(writer), name):
            raise UserError(
                f"There is an account called {taken} already. `crossview users password` changes its password."
            )
        account = Account(name, _checked_role(role or ("annotator" if Accounts(writer).exist() else "admin")))
        Accounts(writer).add(name, hashed, account.role)
    return account


def set_role(project: Project, name: str, role: str) -> None:
    """It holds from the account's next request."""
    with project.write() as writer:
        Accounts(writer).set_role(find(Accounts(writer), name), _checked_role(role))


def set_password(project: Project, name: str, password: str) -> None:
    """It also ends the account's logins."""
    hashed = _new_hash(password)
    with project.write() as writer:
        store = Accounts(writer)
        role = store.roles()[name := find(store, name)]
        store.remove(name)
        store.add(name, hashed, role)


def remove(project: Project, name: str) -> None:
    """Their work stays, under their name."""
    with project.write() as writer:
        Accounts(writer).remove(find(Accounts(writer), name))


def log_in(project: Project, name: str, password: str) -> str | None:
    """Return the token of a new login, or None if the name or the password is wrong."""
    with project.read() as reader:
        name = _spelling(Accounts(reader), name) or ""
        stored = Accounts(reader).password_hash(name)
    # An unknown name takes as long as a known one.
    _, n, r, p, salt, _ = (stored or "scrypt${}${}${}$00$".format(*_COST)).split("$")
    if not hmac.compare_digest(_hash(password, salt, int(n), int(r), int(p)), stored or ""):
        return None
    token = secrets.token_urlsafe(32)
    with project.write() as writer:
        if Accounts(writer).password_hash(name) != stored:
            return None
        Accounts(writer).log_in(name, _digest(token), LOGIN_SECONDS)
    return token


def log_out(project: Project, token: str) -> None:
    with project.write() as writer:
        Accounts(writer).log_out(_digest(token))


def identify(project: Project, token: str) -> tuple[Account | None, bool]:
    """Return whose login the token is, and whether the project has any account."""
    with project.read() as reader:
        account = Accounts(reader).logged_in(_digest(token)) if token else None
        return account, bool(account) or Accounts(reader).exist()


def find(store: Accounts, name: str) -> str:
    if found := _spelling(store, name):
        return found
    raise UserError(f"This project has no account called {name!r}.")


def _checked_role(role: str) -> AccountRole:
    for known in get_args(AccountRole):
        if known == role.lower():
            return known
    raise UserError(f"A role is annotator, reviewer or admin; not {role!r}.")


def _spelling(store: Accounts, name: str) -> str | None:
    return next((known for known in store.names() if known.casefold() == tidy(name).casefold()), None)


def _new_hash(password: str) -> str:
    if len(password) not in PASSWORD_LENGTHS or not password.isprintable():
        raise UserError(f"A password needs {PASSWORD_LENGTHS[0]} to {PASSWORD_LENGTHS[-1]:,} printable characters.")
    return _hash(password, secrets.token_hex(16), *_COST)


def _hash(password: str, salt: str, n: int, r: int, p: int) -> str:
    typed = unicodedata.normalize("NFKC", password).encode(errors="replace")
    key = hashlib.scrypt(typed, salt=bytes.fromhex(salt), n=n, r=r, p=p, maxmem=256 * n * r, dklen=32)
    return f"scrypt${n}${r}${p}${salt}${key.hex()}"


def _digest(token: str) -> str:
    return hashlib.sha256(token.encode(errors="replace")).hexdigest()
