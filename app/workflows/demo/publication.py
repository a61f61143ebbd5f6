"""Publishes this copy of Crossview as a Hugging Face Space."""

import importlib.metadata
import re
from http import HTTPStatus
from pathlib import Path
from typing import Any

from huggingface_hub import CommitOperationAdd, CommitOperationDelete, HfApi, RepoUrl, SpaceHardware
from huggingface_hub.errors import HfHubHTTPError, HFValidationError
from huggingface_hub.utils import httpx

from app.errors import UserError

ROOT = Path(__file__).parents[3]
_PACKAGES = ("crossview", "app", "model_zoo", "assets")
_BESIDE = ("app.py", "requirements.txt", "README.md", "LICENSE")
_KINDS = re.compile(r"\.(py|typed|js|svg|css|html|json|jpg|png|gif|mp4|md|txt|npz|tsv)")
_LOG_IN = "Log in with `hf auth login`, with a token that may write."
_HINTS = {
    401: _LOG_IN,
    402: "Without a paid plan, a Space can run only on ZeroGPU (--hardware zero-a10g), and not every account may.",
    403: _LOG_IN,
    429: "It has had too many requests from here. Wait a few minutes.",
}


def files() -> dict[str, Path]:
    """Return what a Space needs, by its name there. Nothing else is sent, whatever else lies in the checkout."""
    if not all((ROOT / name).is_file() for name in _BESIDE):
        version = importlib.metadata.version("crossview")
        raise UserError(f"This Crossview {version} was installed without its app.py. Publish from a clone.")
    found = [path for folder in (*_PACKAGES, "docs") for path in sorted((ROOT / folder).rglob("*"))]
    named = {path.relative_to(ROOT).as_posix(): path for path in found if _KINDS.fullmatch(path.suffix)}
    visible = {name: path for name, path in named.items() if path.is_file() and "/." not in name}
    return {name: ROOT / name for name in _BESIDE} | visible


def publish(space: str, hardware: str | None, private: bool) -> str:
    """Create the Space or bring it up to date, in one commit, and return its address."""
    if hardware and hardware not in (known := [each.value for each in SpaceHardware]):
        raise UserError(f"There is no hardware called {hardware}. Choose from {', '.join(known)}.")
    sending, hub = files(), HfApi()
    try:
        url = _create(hub, space, SpaceHardware(hardware) if hardware else None, private)
        there = hub.list_repo_files(url.repo_id, repo_type="space")
        if "app.py" in there and "model_zoo/catalog.py" not in there:
            raise UserError(f"{url.repo_id} holds another app, which was left as it is. Choose another name.")
        if hardware and hub.get_space_runtime(url.repo_id).requested_hardware != hardware:
            hub.request_space_hardware(url.repo_id, SpaceHardware(hardware))
        stale = [name for name in there if name.split("/")[0] in _PACKAGES and name not in sending]
        changes: list[Any] = [
            *map(CommitOperationDelete, stale),
            *(CommitOperationAdd(*each) for each in sending.items()),
        ]
        hub.create_commit(url.repo_id, changes, commit_message="Publish Crossview", repo_type="space")
    except HFValidationError as error:
        raise UserError(f"A Space's name is OWNER/NAME. {error}") from error
    except HfHubHTTPError as error:
        status = error.response.status_code
        said = str(error.server_message or f"HTTP {status}").rstrip(".")
        raise UserError(f"Hugging Face refused: {said}. {_HINTS.get(status, '')}".strip()) from error
    except httpx.TransportError as error:
        raise UserError(f"Cannot reach Hugging Face: {error}.") from error
    return str(url)


def _create(hub: HfApi, space: str, hardware: SpaceHardware | None, private: bool) -> RepoUrl:
    """An account that may not have the default CPU gets ZeroGPU, which costs nothing. A Space that exists is kept."""
    try:
        return hub.create_repo(
            space, repo_type="space", space_sdk="gradio", space_hardware=hardware, private=private, exist_ok=True
        )
    except HfHubHTTPError as error:
        if hardware or error.response.status_code != HTTPStatus.PAYMENT_REQUIRED:
            raise
        return _create(hub, space, SpaceHardware.ZERO_A10G, private)
