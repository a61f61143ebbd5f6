"""Says in one line why a download failed."""

import re

from huggingface_hub import constants, errors
from huggingface_hub.utils import httpx

from model_zoo import catalog
from model_zoo.runtime.weights import snapshots

FAILURES = OSError, RuntimeError, httpx.HTTPError


def explain(name: str, error: Exception) -> str:
    entry = catalog.find(name)
    model = f"{name} ({entry.size})" if entry else name
    command, status = f"`crossview models fetch {name}`", _status(error)
    if isinstance(error, errors.GatedRepoError) or status == 403:
        return (
            f"The hub refused {model}. If it is gated, accept its terms there and run `hf auth login`, then {command}."
        )
    if status in (401, 404):
        return f"{name} is neither a folder nor a model on the hub. If it is private, run `hf auth login` first."
    if isinstance(error, OSError) and error.errno and not isinstance(error, ConnectionError):
        return f"Cannot save {model} in {constants.HF_HUB_CACHE}: {error.strerror}. Fix that, then run {command}."
    state = f"{model} is not downloaded" + " whole" * bool(snapshots.begun(name))
    if status == 429:
        return (
            f"{state}: the hub has had too many requests from here (HTTP 429). "
            f"Wait a few minutes, or raise the limit with `hf auth login`, then run {command}."
        )
    if status:
        return f"{state}: the hub answered with HTTP {status}. Later, run {command}."
    return f"{state}, and the hub cannot be reached. With a network, run {command}."


def _status(error: BaseException) -> int | None:
    """The hub's client wraps most answers in a complaint about the connection, and Xet gives them only as text."""
    if isinstance(error, errors.HfHubHTTPError | httpx.HTTPStatusError):
        return error.response.status_code
    if told := re.search(r"HTTP status \w+ error \((\d{3})", str(error)):
        return int(told[1])
    return _status(error.__cause__) if error.__cause__ else None
