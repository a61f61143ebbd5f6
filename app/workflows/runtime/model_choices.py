"""Listing, downloading and choosing a project's models."""

import os
from collections.abc import Callable, Collection, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from app.errors import UserError
from app.workflows.runtime.jobs import Job
from app.workflows.runtime.models import showing_downloads
from app.workflows.runtime.workspace import Workspace
from model_zoo import ModelError, catalog, checks
from model_zoo.catalog import ROLES, Role
from model_zoo.kinds import AUTO, Spec
from model_zoo.registry import DESCRIBERS, DETECTORS, FINDERS, MATCHERS, SEGMENTERS
from model_zoo.runtime import weights
from model_zoo.runtime.priority import Urgency

DEFAULT = "default"
"""In place of weights or a device, this leaves the choice to the machine."""
_PURPOSES: dict[Role | None, str] = {"segmenter": "clicks and tracking", "describer": "descriptions"}
_PURPOSES["finder"] = "pre-labelling"
_PURPOSES |= {kind.role: f"the {kind.label} matcher" for kind in MATCHERS.added.values()}
PURPOSES = {role: _PURPOSES[role] for role in ROLES}


class Listed(NamedTuple):
    role: Role
    source: str
    size: str
    licence: str
    downloaded: bool
    in_use: bool

    @property
    def state(self) -> str:
        return "in use, " * self.in_use + ("downloaded" if self.downloaded else "not downloaded")


def listing(workspace: Workspace) -> list[Listed]:
    """Return the catalog's models, and any others that the project has chosen."""
    try:
        used = in_use(workspace)
    except ModelError:
        used = []
    rows = [(entry.role, entry.source, entry.size, entry.licence) for entry in catalog.MODELS]
    chosen = {role: workspace.models.choices.weights(role) for role in ROLES}
    rows += [
        (role, source, "", catalog.UNVERIFIED) for role, source in chosen.items() if source and not catalog.find(source)
    ]
    rows.sort(key=lambda row: ROLES.index(row[0]))
    return [Listed(*row, weights.is_cached(row[1]), row[1] in used) for row in rows]


def in_use(workspace: Workspace) -> list[str]:
    """Return the weights that the project runs on this machine."""
    choices = workspace.models.choices
    idle = {kind.role for kind in MATCHERS if kind.name != workspace.models.matcher_in_use()[0]}
    return [choices.weights(role) or catalog.default_for(role, choices.device) for role in ROLES if role not in idle]


def needed_offline(workspace: Workspace) -> list[str]:
    """Add to those `in_use` the zeroshot detector's and the classifier's, which no choice changes."""
    choices = workspace.models.choices
    detector = [] if choices.detector else [catalog.FRAME_ENCODER, catalog.STEP_NAMER]
    classifier = [] if catalog.can_classify(choices.describer, choices.device) else [catalog.STEP_NAMER]
    return list(dict.fromkeys(in_use(workspace) + detector + classifier))


def offer(workspace: Workspace) -> catalog.Entry | None:
    """Return a better describer that this GPU has room for, but that is too large to download without asking."""
    choices = workspace.models.choices
    try:
        best = catalog.best_for("describer", choices.device)
    except ModelError:
        return None
    return None if choices.describer or best.source == catalog.default_for("describer", choices.device) else best


def describe_offer(entry: catalog.Entry) -> str:
    return f"This GPU has room for a larger describer, {entry.source}. It is a download of {entry.size}."


def status(workspace: Workspace) -> str:
    """Say which matcher and device are in use and why, or else why none can be."""
    from model_zoo.runtime.devices import gpu_trouble, pick_device

    choices = workspace.models.choices
    try:
        device, (name, reason) = pick_device(choices.device), workspace.models.matcher_in_use()
    except ModelError as error:
        return str(error)
    kind = MATCHERS.find(name)
    head = " with your adapter" if choices.head and kind and kind.training == "head" else ""
    detector = f" {DETECTORS.spec().kind_of(choices.detector).label} compares imitations." if choices.detector else ""
    trouble = "" if gpu_trouble() in reason else f" {gpu_trouble()}"
    return f"The matcher is {name}{head}, on {device}. {reason}{trouble}{detector}"


def matcher_menu(workspace: Workspace) -> dict[str, Any]:
    """Return the matcher that is chosen, the one that this comes to and why, the next one, and all options."""
    models = workspace.models
    chosen, (name, reason) = models.choices.matcher, models.matcher_in_use()
    labels = {AUTO: f"{AUTO}: {name}" if chosen == AUTO else AUTO} | {kind.name: kind.label for kind in MATCHERS}
    labels.setdefault(chosen, f"{chosen} (missing)")
    return {"chosen": chosen, "name": name, "reason": reason, "next": models.next_matcher(), "options": menu(labels)}


def menu(labels: Mapping[str, str]) -> list[dict[str, str]]:
    return [{"name": name, "label": label} for name, label in labels.items()]


def use_matcher(workspace: Workspace, name: str) -> None:
    """Switch at once. Only a plug-in is tried first, so that a broken one never replaces one that works."""
    workspace.require_admin("choose or download models")
    workspace.models.require(name)
    for spec in _if_plugin(name):
        workspace.models.load(spec)
    workspace.models.choose(matcher=name)


def use_matcher_for_now(workspace: Workspace, name: str) -> None:
    """Use it in this process, until somebody chooses another. The project's own choice stays."""
    workspace.models.require(name)
    workspace.models.choose_for_now(matcher=name)


def _if_plugin(matcher: str) -> list[Spec[Any]]:
    return [MATCHERS.spec(matcher)] if matcher != AUTO and MATCHERS.get(matcher).is_plugin else []


def as_shown(workspace: Workspace) -> dict[str, str]:
    """Return each choice as a person would type it."""
    return {key: value or DEFAULT for key, value in workspace.models.choices.model_dump().items()}


def require_unchanged(workspace: Workspace, seen: Mapping[str, str], keys: Collection[str]) -> None:
    """Refuse to replace a choice that somebody has made since a page showed `seen`."""
    now = as_shown(workspace)
    if unknown := set(keys) - now.keys():
        raise UserError(f"There is no choice called {min(unknown)}.")
    if changed := [f"the {key} to {now[key]}" for key in keys if seen.get(key) != now[key]]:
        raise UserError(
            f"Meanwhile, somebody has set {' and '.join(changed)}. Nothing was changed. To replace that, press again."
        )


def download(source: str) -> str:
    """Fetch a model, or mend a cached one whose checksums are not the hub's."""
    if weights.local_folder(source):
        return f"{source} is a folder on this machine: there is nothing to download."
    weights.fetch(source, repair=True)
    return f"{source} is downloaded."


def download_for(workspace: Workspace, source: str) -> str:
    """Download what was typed on the page. If that was on `offer`, it describes from now on."""
    workspace.require_admin("choose or download models")
    if not weights.is_hub_name(source):
        source = _allowed_folder(workspace, source)
    offered, said = offer(workspace), download(source)
    if offered and offered.source == source:
        workspace.models.renew_default(offered.role)
        return f"{said} It describes objects from now on."
    return said


def use(workspace: Workspace, entered: Mapping[str, str | None]) -> str:
    """Make these choices: all of them, once their models have loaded, or none. None leaves a choice as it is."""
    from model_zoo.runtime.devices import pick_device

    workspace.require_admin("choose or download models")
    now = workspace.models.choices
    wanted = {key: _tidy(workspace, key, text) for key, text in entered.items() if text is not None}
    changes = {key: value for key, value in wanted.items() if value != now.model_dump()[key]}
    if not changes:
        return "Nothing has changed."
    after = now.model_copy(update=changes)
    to_try = _if_plugin(after.matcher) if "matcher" in changes else []
    pick_device(after.device)
    if "features" in changes and after.head:
        raise UserError("The adapter in use was fitted to the present features. Undo it before choosing others.")

    # Going back to a default always works, even offline.
    new: dict[Role, str] = {role: source for role in ROLES if (source := changes.get(role))}
    if "matcher" in changes and (kind := MATCHERS.find(after.matcher)) and kind.shortfall and kind.role:
        new[kind.role] = after.weights(kind.role) or catalog.default_for(kind.role, after.device)
    for role, source in new.items():
        entry = catalog.find(source)
        if entry and entry.role != role:
            raise UserError(f"{source} is not a model for {PURPOSES[role]}. It is for {PURPOSES[entry.role]}.")
    for role, source in new.items():
        download(source)
        if checks.role_of(source) != role:
            example = catalog.default_source(role, "cpu")
            raise UserError(f"{source} is not a model for {PURPOSES[role]}. Choose one like {example}.")
    specs: list[Spec[Any]] = [SEGMENTERS.spec(), DESCRIBERS.spec(), FINDERS.spec()]
    specs += [MATCHERS.spec(kind.name) for kind in MATCHERS]
    to_try += [spec for spec in specs if spec.kinds[0].role in new]
    if changes.get("detector"):
        to_try.append(DETECTORS.spec())
    workspace.models.choose_if_they_load(to_try, **changes)
    return "Saved. Masks and descriptions made from now on use these choices."


def start(workspace: Workspace, label: str, work: Callable[[], str]) -> Job:
    """Run `download_for` or `use` in the background."""

    def run(job: Job) -> str:
        with showing_downloads(job):
            return work()

    return workspace.jobs.start(label, run, Urgency.DESCRIBE)


def _tidy(workspace: Workspace, key: str, text: str) -> str | None:
    text = text.strip()
    if text in ("", DEFAULT):
        return AUTO if key == "matcher" else None
    if key in ("matcher", "device") or (key in ROLES and weights.is_hub_name(text)):
        return text
    return _allowed_folder(workspace, text)


def _allowed_folder(workspace: Workspace, text: str) -> str:
    """Return the whole path, as the project may be opened from anywhere. It need not exist."""
    if "\0" in text:
        raise UserError("A folder's name cannot hold a null character.")
    return str(workspace.require_allowed(Path(os.path.abspath(weights.to_path(text)))))  # noqa: PTH100 (drops "..")
